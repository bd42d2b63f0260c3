-- A probe for range_narrow().
SELECT id, host_ns, host_ns, first_execution_id FROM launches WHERE id >= ?1 ORDER BY id LIMIT 1
