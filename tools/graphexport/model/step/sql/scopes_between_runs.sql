-- The scopes that ran exactly once between the first two runs of the scope ?1.
WITH first_runs AS (SELECT id FROM scope_runs WHERE node_id = ?1 ORDER BY id LIMIT 2)
SELECT node_id
FROM scope_runs
WHERE id BETWEEN (SELECT min(id) FROM first_runs) AND (SELECT max(id) FROM first_runs)
GROUP BY node_id HAVING count(*) = 1
