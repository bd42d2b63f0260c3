SELECT id, node_id, scope_run_id, start_ns, duration_ns, bytes, next_execution_id
FROM host_calls WHERE id BETWEEN ?1 AND ?2 ORDER BY id
