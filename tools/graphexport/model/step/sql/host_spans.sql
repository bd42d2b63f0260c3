SELECT cause, scope_run_id, thread, start_ns, duration_ns, spent_ns, next_execution_id, node_id
FROM host_spans WHERE id >= ?1 ORDER BY id
