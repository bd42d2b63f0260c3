SELECT c.id, c.node_id, c.start_ns, c.duration_ns, c.scope_run_id, c.bytes,
       (SELECT r.thread FROM scope_runs AS r WHERE r.id = c.scope_run_id)
FROM host_calls AS c WHERE c.id BETWEEN ?1 AND ?2 ORDER BY c.id
