-- It starts with the columns of eager.sql, as a replay that was timed as a whole is drawn like work.
SELECT l.id, l.node_id, l.start_ns, l.duration_ns, l.device, l.stream, NULL, l.scope_run_id,
       l.first_execution_id, l.last_execution_id, l.detail = 'whole', l.graph_id, l.host_ns,
       (SELECT r.thread FROM scope_runs AS r WHERE r.id = l.scope_run_id)
FROM launches AS l WHERE l.id BETWEEN ?1 AND ?2 ORDER BY l.id
