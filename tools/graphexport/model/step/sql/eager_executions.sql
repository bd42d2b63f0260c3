SELECT id, node_id, scope_run_id, start_ns, duration_ns, device, context, stream, bytes, launched_ns
FROM executions WHERE id BETWEEN ?1 AND ?2 AND launch_id IS NULL ORDER BY id
