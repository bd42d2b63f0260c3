-- The scope run, and its scope, of each replay that has a time, from the last one back.
SELECT r.id, r.node_id
FROM launches AS l LEFT JOIN scope_runs AS r ON r.id = l.scope_run_id
WHERE l.duration_ns IS NOT NULL ORDER BY l.id DESC
