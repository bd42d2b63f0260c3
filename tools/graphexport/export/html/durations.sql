SELECT id, node_id, duration_ns FROM executions WHERE id >= ?1 ORDER BY id LIMIT ?2
