-- The 20 places that spend the most time on changing a data type.
-- The time is that of the timed runs. `runs` is NULL where some were not counted.
SELECT n.graph_id, n.path, k.src_dtype, k.dst_dtype,
       CASE WHEN count(s.count) = count(*) THEN sum(s.count) END AS runs,
       sum(s.timed_count) AS timed_runs,
       round(sum(s.self_ns) / 1e3, 1) AS total_us
FROM nodes AS n
JOIN kernels AS k ON k.node_id = n.id
JOIN node_stats AS s ON s.node_id = n.id
WHERE n.op = 'AsType' AND s.count IS NOT 0
GROUP BY n.graph_id, n.path, k.src_dtype, k.dst_dtype
ORDER BY sum(s.self_ns) DESC, n.graph_id, n.path
LIMIT 20;
