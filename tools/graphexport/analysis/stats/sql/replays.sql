-- The columns are an `enum replay_column`.
SELECT node_id, scope_run_id, duration_ns, detail = 'nodes', first_execution_id, last_execution_id,
       id, graph_id
FROM launches ORDER BY id
