SELECT id, node_id, scope_run_id, start_ns, duration_ns, device, stream, graph_id, host_ns, detail,
       first_execution_id, last_execution_id, call_ns
FROM launches WHERE id BETWEEN ?1 AND ?2 ORDER BY id
