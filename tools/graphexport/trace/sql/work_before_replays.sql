-- Replays, each with its first execution and the eager one just before it, if they share a stream.
SELECT l.id, earlier.node_id, earlier.start_ns, earlier.duration_ns, e.start_ns, e.duration_ns
FROM launch_rows AS l
LEFT JOIN execution_rows AS e ON e.id = l.first_execution_id AND e.launch_id = l.id
LEFT JOIN execution_rows AS earlier
    ON earlier.id = (SELECT max(id) FROM execution_rows WHERE id < e.id)
    AND earlier.launch_id IS NULL AND earlier.stream_id = e.stream_id
WHERE l.id >= ?1
ORDER BY l.id
LIMIT ?2
