-- Eager work and replays, in launch order. The last column tells which; a graph may be unknown.
SELECT id AS position, node_id, duration_ns, NULL, 0 FROM executions WHERE launch_id IS NULL
UNION ALL
SELECT first_execution_id, node_id, NULL, graph_id, 1 FROM launches
ORDER BY position
