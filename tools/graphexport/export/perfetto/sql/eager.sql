SELECT id, node_id, start_ns, duration_ns, device, stream, bytes, scope_run_id
FROM executions WHERE id BETWEEN ?1 AND ?2 AND launch_id IS NULL ORDER BY id
