-- For each scope, its closed runs that launched no GPU work, and their host time. Only ids up to ?1
-- are read, so in a longer trace a run is known to be idle only if a later one has work.
WITH RECURSIVE busy(id) AS (
    SELECT scope_run_id FROM executions WHERE id <= ?1 AND launch_id IS NULL
    UNION
    SELECT scope_run_id FROM launches WHERE id <= ?1 AND first_execution_id <= ?1
    UNION
    SELECT parent_run_id FROM scope_runs JOIN busy USING (id)
),
horizon(id) AS (
    SELECT CASE WHEN (SELECT max(id) FROM executions) > ?1
                     OR (SELECT first_execution_id FROM launches ORDER BY id DESC) > ?1
                THEN min(?1, (SELECT max(id) FROM busy)) ELSE ?1 END
)
SELECT node_id, count(*), total(duration_ns)
FROM scope_runs
WHERE id <= (SELECT id FROM horizon) AND duration_ns IS NOT NULL
      AND id NOT IN (SELECT id FROM busy WHERE id IS NOT NULL)
GROUP BY node_id
