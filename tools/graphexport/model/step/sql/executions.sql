-- The executions of the launch ?3, or for NULL the eager ones. Columns are as in the view.
SELECT id, node_id, scope_run_id, start_ns, duration_ns, stream_id, bytes,
       start_ns - 250 * lead_ticks
FROM execution_rows WHERE id BETWEEN ?1 AND ?2 AND launch_id IS ?3 ORDER BY id
