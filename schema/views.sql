-- The public views of a trace. Columns are explained in tables.sql, code.sql and README.md.
-- A released view keeps its name and its columns.

CREATE VIEW meta AS
SELECT key, value FROM meta_rows;

CREATE VIEW diagnostics AS
SELECT code, count, message, severity, nullif(subject, '') AS subject FROM diagnostic_rows;

CREATE VIEW devices AS
SELECT id, name, compute_major, compute_minor, multiprocessors, clock_khz, memory_clock_khz,
       memory_bus_bits, memory_bytes, busy_ns, first_start_ns, last_end_ns
FROM device_rows;

CREATE VIEW streams AS
SELECT device, context, stream, name FROM stream_rows;

CREATE VIEW threads AS
SELECT tid AS thread, name FROM thread_rows;

CREATE VIEW graphs AS
SELECT id, name, origin, status, same_as, build_count, launch_count, path, error, error_path,
       built_ns
FROM graph_rows;

CREATE VIEW nodes AS
SELECT n.id, n.graph_id, n.parent_id, n.owner_id, n.kind, coalesce(n.name, f.name) AS name,
       coalesce(p.inner_path, '') AS path, n.layer, n.op, n.category, n.body, n.device,
       n.target_id AS target_graph_id,
       EXISTS (SELECT 1 FROM inferred_rows AS i WHERE i.node_id = n.id) AS inferred
FROM node_rows AS n
LEFT JOIN node_rows AS p ON p.id = n.parent_id
LEFT JOIN function_rows AS f ON f.id = n.function_id;

CREATE VIEW edges AS
SELECT graph_id, src, dst, kind, count, programmatic FROM edge_rows
UNION ALL
SELECT graph_id, parent_id, id,
       CASE WHEN kind IN ('layer', 'brick', 'scope') THEN 'contains' ELSE 'launches' END, 1, 0
FROM node_rows WHERE parent_id IS NOT NULL;

CREATE VIEW kernels AS
SELECT k.node_id, f.symbol, k.grid_x, k.grid_y, k.grid_z, k.block_x, k.block_y, k.block_z,
       k.varies, k.shared_bytes, k.registers, coalesce(o.src_dtype, f.src_dtype) AS src_dtype,
       coalesce(o.dst_dtype, f.dst_dtype) AS dst_dtype, f.ptx_hash, f.code_hash,
       f.file, f.line, k.cluster_x, k.cluster_y, k.cluster_z, k.dynamic_shared_bytes,
       k.local_bytes, k.occupancy, f.promotes, n.function_id
FROM kernel_rows AS k
JOIN node_rows AS n ON n.id = k.node_id
LEFT JOIN function_rows AS f ON f.id = n.function_id
LEFT JOIN kernel_operator_rows AS c ON c.node_id = k.node_id
LEFT JOIN operator_rows AS o ON o.id = c.operator_id;

-- Only the longest kernel of a call has the call's figures, so that a sum counts them once.
CREATE VIEW operators AS
SELECT c.node_id, o.name, o.shapes, o.dtypes,
       CASE WHEN c.is_main THEN o.flops END AS flops,
       CASE WHEN c.is_main THEN o.bytes END AS bytes,
       c.is_main, c.varies, o.compute_dtype, o.m, o.n, o.k
FROM kernel_operator_rows AS c
JOIN operator_rows AS o ON o.id = c.operator_id;

-- The size column is not named bytes, so that a join with node_stats needs no qualifier.
CREATE VIEW transfers AS
SELECT node_id, direction, memory, bytes AS size_bytes, varies FROM transfer_rows;

CREATE VIEW node_stats AS
SELECT node_id, count, timed_count, total_ns, self_ns, min_ns, max_ns, host_ns, elements, bytes,
       flops
FROM stat_rows;

CREATE VIEW node_counters AS
SELECT node_id, runs, dram_read_bytes, dram_write_bytes, sm_active, tensor_active, shared, l2_bytes,
       issue_active, duration_ns
FROM counter_rows;

CREATE VIEW windows AS
SELECT id, start_ns, end_ns, first_work_ns, last_work_ns, stall_ns FROM window_rows;

CREATE VIEW executions AS
SELECT e.id, e.node_id, e.launch_id,
       coalesce(e.scope_run_id,
                (SELECT l.scope_run_id FROM launch_rows AS l WHERE l.id = e.launch_id))
           AS scope_run_id,
       e.start_ns, e.duration_ns,
       (SELECT s.device FROM stream_rows AS s WHERE s.id = e.stream_id) AS device,
       (SELECT s.stream FROM stream_rows AS s WHERE s.id = e.stream_id) AS stream,
       (SELECT s.context FROM stream_rows AS s WHERE s.id = e.stream_id) AS context,
       coalesce(e.bytes, (SELECT t.bytes FROM transfer_rows AS t WHERE t.node_id = e.node_id))
           AS bytes,
       e.start_ns - 250 * e.lead_ticks AS launched_ns
FROM execution_rows AS e;

CREATE VIEW launches AS
SELECT l.id, l.node_id, l.graph_id, l.scope_run_id, l.host_ns, l.start_ns, l.duration_ns,
       CASE l.detail WHEN 0 THEN 'nodes' WHEN 1 THEN 'whole' ELSE 'counted' END AS detail,
       l.first_execution_id, l.last_execution_id,
       (SELECT s.device FROM stream_rows AS s WHERE s.id = l.stream_id) AS device,
       (SELECT s.stream FROM stream_rows AS s WHERE s.id = l.stream_id) AS stream, l.call_ns
FROM launch_rows AS l;

CREATE VIEW scope_runs AS
SELECT r.id, r.node_id, r.parent_run_id,
       (SELECT t.tid FROM thread_rows AS t WHERE t.id = r.thread_id) AS thread,
       r.start_ns, r.duration_ns
FROM scope_run_rows AS r;

CREATE VIEW summed_runs AS
SELECT r.id, r.node_id, (SELECT t.tid FROM thread_rows AS t WHERE t.id = r.thread_id) AS thread,
       r.start_ns, r.duration_ns, r.runs, r.host_ns, r.self_ns
FROM summed_run_rows AS r;

CREATE VIEW host_calls AS
SELECT id, node_id, scope_run_id, start_ns, duration_ns, bytes, next_execution_id
FROM host_call_rows;

CREATE VIEW host_spans AS
SELECT s.id,
       CASE s.cause WHEN 0 THEN 'graph_build' WHEN 1 THEN 'compile' WHEN 2 THEN 'tracer'
                    ELSE 'python' END AS cause,
       s.scope_run_id, (SELECT t.tid FROM thread_rows AS t WHERE t.id = s.thread_id) AS thread,
       s.start_ns, s.duration_ns, s.spent_ns, s.next_execution_id, s.node_id
FROM host_span_rows AS s;

-- Each end is either an execution or a replay; the other column of that end is NULL. In a
-- replay, an end may be one node.
CREATE VIEW waits AS
SELECT CASE WHEN src_launch IS NULL THEN
           coalesce((SELECT max(id) FROM execution_rows WHERE id BETWEEN src AND src_last), src)
       END AS src_execution_id,
       CASE WHEN dst_launch IS NULL THEN dst END AS dst_execution_id,
       src_launch AS src_launch_id, dst_launch AS dst_launch_id,
       CASE through WHEN 0 THEN 'event' WHEN 1 THEN 'default stream' WHEN 2 THEN 'host'
                    WHEN 3 THEN 'value' WHEN 4 THEN 'graph exec' ELSE 'stream' END AS through,
       nullif(src_node, 0) AS src_node_id, nullif(dst_node, 0) AS dst_node_id
FROM wait_rows;

CREATE VIEW steps AS
SELECT s.id, k.name AS kind, CASE k.source WHEN 1 THEN 'range' ELSE 'inferred' END AS source,
       s.state = 0 AS steady, s.start_ns, s.wall_ns, s.busy_ns,
       CASE s.state WHEN 0 THEN 'steady' WHEN 1 THEN 'warm-up' WHEN 2 THEN 'paused'
                    ELSE 'incomplete' END AS state,
       s.kind_id AS kind_number, s.exposed_communication_ns
FROM step_rows AS s
JOIN step_kind_rows AS k ON k.id = s.kind_id
WHERE k.source != 0;

CREATE VIEW kernel_code AS
SELECT c.function_id, c.code_bytes, c.line_table,
       (SELECT p.text FROM ptx_rows AS p WHERE p.hash = c.ptx) AS ptx
FROM function_code_rows AS c;

CREATE VIEW kernel_frames AS
SELECT r.function_id, r.id AS frame_id, r.caller_id, r.inlined, f.path AS file, r.line, t.text
FROM frame_rows AS r
JOIN file_rows AS f ON f.id = r.file_id
LEFT JOIN line_text_rows AS t ON t.file_id = r.file_id AND t.line = r.line;

CREATE VIEW kernel_lines AS
SELECT c.function_id, c.start_offset, c.end_offset, c.frame_id, f.file, f.line
FROM code_range_rows AS c
JOIN kernel_frames AS f ON f.function_id = c.function_id AND f.frame_id = c.frame_id;

CREATE VIEW kernel_samples AS
SELECT s.function_id, s.code_offset, s.reason, s.samples, r.id AS frame_id, f.path AS file, r.line
FROM sample_rows AS s
LEFT JOIN frame_rows AS r ON r.function_id = s.function_id AND r.id = (
    SELECT CASE WHEN s.code_offset < c.end_offset THEN c.frame_id END
    FROM code_range_rows AS c
    WHERE c.function_id = s.function_id AND c.start_offset <= s.code_offset
    ORDER BY c.start_offset DESC LIMIT 1)
LEFT JOIN file_rows AS f ON f.id = r.file_id;

CREATE VIEW call_sites AS
SELECT c.node_id, n.name AS function, c.file, c.line, c.object
FROM call_site_rows AS c
JOIN node_rows AS n ON n.id = c.node_id;
