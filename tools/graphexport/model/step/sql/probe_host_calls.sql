-- A probe for range_narrow(). These ids are in order of return.
SELECT id, start_ns + duration_ns, start_ns + duration_ns
FROM host_calls WHERE id >= ?1 ORDER BY id LIMIT 1
