SELECT id, node_id, launch_id, start_ns, duration_ns
FROM execution_rows
WHERE id >= ?1
ORDER BY id
LIMIT ?2
