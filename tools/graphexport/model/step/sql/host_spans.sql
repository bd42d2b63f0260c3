SELECT cause, start_ns, duration_ns, spent_ns, node_id FROM host_spans WHERE id >= ?1 ORDER BY id
