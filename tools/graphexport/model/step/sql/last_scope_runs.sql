-- The last ?1 scope runs, and whether each is open. A reported brick has no times, and is not.
SELECT id, parent_run_id, start_ns, node_id, start_ns IS NOT NULL AND duration_ns IS NULL
FROM scope_runs ORDER BY id DESC LIMIT ?1
