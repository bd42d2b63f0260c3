-- A time by which the oldest work that the trace still holds had been launched.
SELECT min(time_ns) FROM (
    SELECT (SELECT start_ns FROM executions WHERE start_ns IS NOT NULL ORDER BY id) AS time_ns
    UNION ALL
    SELECT (SELECT host_ns FROM launches ORDER BY id)
)
