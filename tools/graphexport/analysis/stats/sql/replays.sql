SELECT id, node_id, scope_run_id, graph_id, duration_ns FROM launches ORDER BY id
