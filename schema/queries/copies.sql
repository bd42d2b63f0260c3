-- The 20 places that spend the most time on copies, with their bandwidth. Pinning helps where the
-- memory is pageable. The bandwidth is left out where some of the runs were not measured, and
-- the runs and bytes where some were not counted.
SELECT n.graph_id, n.path, t.direction, t.memory,
       CASE WHEN count(s.count) = count(*) THEN sum(s.count) END AS runs,
       sum(s.timed_count) AS timed_runs,
       CASE WHEN count(s.count) = count(*) THEN sum(s.bytes) END AS bytes,
       round(sum(s.self_ns) / 1e3, 1) AS total_us,
       CASE WHEN sum(s.timed_count) = sum(s.count)
            THEN round(1.0 * sum(s.bytes) / sum(s.self_ns), 2) END AS gb_per_s
FROM nodes AS n
JOIN transfers AS t ON t.node_id = n.id
JOIN node_stats AS s ON s.node_id = n.id
WHERE n.kind = 'memcpy' AND s.count IS NOT 0
GROUP BY n.graph_id, n.path, t.direction, t.memory
ORDER BY sum(s.self_ns) DESC, n.graph_id, n.path
LIMIT 20;
