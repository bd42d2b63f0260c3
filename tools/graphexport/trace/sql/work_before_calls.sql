-- Host calls, each with the last eager execution or replay that was launched before its return.
SELECT c.id, c.node_id, c.start_ns, c.duration_ns, c.next_execution_id,
       coalesce(l.node_id, e.node_id), coalesce(l.start_ns, e.start_ns),
       coalesce(l.duration_ns, e.duration_ns), e.stream_id,
       (SELECT thread_id FROM scope_run_rows WHERE id = c.scope_run_id) =
       (SELECT thread_id FROM scope_run_rows WHERE id = coalesce(l.scope_run_id, e.scope_run_id))
FROM host_call_rows AS c
LEFT JOIN execution_rows AS e
    ON e.id = (SELECT max(id) FROM execution_rows WHERE id < c.next_execution_id)
LEFT JOIN launch_rows AS l ON l.id = e.launch_id
WHERE c.id >= ?1
ORDER BY c.id
LIMIT ?2
