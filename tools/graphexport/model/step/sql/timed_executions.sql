-- The scope run, and its scope, of each execution that has a time, from the last one back.
SELECT r.id, r.node_id
FROM executions AS e LEFT JOIN scope_runs AS r ON r.id = e.scope_run_id
WHERE e.duration_ns IS NOT NULL ORDER BY e.id DESC
