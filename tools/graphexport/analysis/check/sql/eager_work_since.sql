-- Eager work that may have been launched at ?1 or later, in launch order. That was while its scope
-- run was open, whose start and length are the last two columns.
SELECT e.node_id, e.start_ns, e.duration_ns, r.start_ns, r.duration_ns
FROM executions AS e
LEFT JOIN scope_runs AS r ON r.id = e.scope_run_id
WHERE e.launch_id IS NULL AND (e.start_ns >= ?1 OR e.duration_ns IS NULL OR r.start_ns >= ?1)
ORDER BY e.id
