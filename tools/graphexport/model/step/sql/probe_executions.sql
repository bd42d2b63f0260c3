-- A probe for range_narrow(). Work is launched after its scope opens and before it starts, but the
-- GPU's clock may be behind the host's. So a start counts as up to a second later, or as the end of
-- the scope if that is sooner: the agent corrects a clock that is off by half as much.
-- The search is cut short, as a long stretch may hold only replayed work.
SELECT e.id, r.start_ns,
       max(e.start_ns, ifnull(r.start_ns, e.start_ns),
           min(e.start_ns + 1000000000, ifnull(r.start_ns + r.duration_ns, 9223372036854775807)))
FROM executions AS e LEFT JOIN scope_runs AS r ON r.id = e.scope_run_id
WHERE e.id >= ?1 AND e.id < ?1 + 1000 AND e.launch_id IS NULL
ORDER BY e.id LIMIT 1
