-- The tables of format 1. schema/ explains their columns.
CREATE TABLE meta_rows (
    key TEXT PRIMARY KEY, value
) WITHOUT ROWID;
CREATE TABLE diagnostic_rows (
    code TEXT NOT NULL, subject TEXT NOT NULL, severity TEXT NOT NULL, count INTEGER NOT NULL,
    message TEXT NOT NULL, PRIMARY KEY (code, subject)
) WITHOUT ROWID;
CREATE TABLE device_rows (
    id INTEGER PRIMARY KEY, name TEXT, compute_major INTEGER, compute_minor INTEGER,
    multiprocessors INTEGER, clock_khz INTEGER, memory_clock_khz INTEGER, memory_bus_bits INTEGER,
    memory_bytes INTEGER, busy_ns INTEGER, first_start_ns INTEGER, last_end_ns INTEGER
);
CREATE TABLE stream_rows (
    id INTEGER PRIMARY KEY, device INTEGER NOT NULL, context INTEGER NOT NULL,
    stream INTEGER NOT NULL, name TEXT
);
CREATE TABLE thread_rows (
    id INTEGER PRIMARY KEY, tid INTEGER NOT NULL, name TEXT
);
CREATE TABLE graph_rows (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL, path TEXT NOT NULL, origin TEXT NOT NULL,
    status TEXT NOT NULL, error TEXT, error_path TEXT, same_as INTEGER,
    build_count INTEGER NOT NULL, launch_count INTEGER NOT NULL, built_ns INTEGER
);
CREATE TABLE function_rows (
    id INTEGER PRIMARY KEY, symbol TEXT NOT NULL, name TEXT NOT NULL, src_dtype TEXT,
    dst_dtype TEXT, promotes INTEGER, ptx_hash TEXT, code_hash TEXT, file TEXT, line INTEGER
);
CREATE TABLE node_rows (
    id INTEGER PRIMARY KEY, graph_id INTEGER NOT NULL, parent_id INTEGER, owner_id INTEGER,
    body INTEGER, kind TEXT NOT NULL, name TEXT, function_id INTEGER, inner_path TEXT,
    layer INTEGER, op TEXT, category TEXT, device INTEGER, target_id INTEGER
);
CREATE TABLE kernel_rows (
    node_id INTEGER PRIMARY KEY, grid_x INTEGER, grid_y INTEGER, grid_z INTEGER, block_x INTEGER,
    block_y INTEGER, block_z INTEGER, cluster_x INTEGER, cluster_y INTEGER, cluster_z INTEGER,
    varies INTEGER NOT NULL, shared_bytes INTEGER, dynamic_shared_bytes INTEGER,
    local_bytes INTEGER, registers INTEGER, occupancy REAL
);
CREATE TABLE transfer_rows (
    node_id INTEGER PRIMARY KEY, direction TEXT, memory TEXT, bytes INTEGER, varies INTEGER NOT NULL
);
CREATE TABLE stat_rows (
    node_id INTEGER PRIMARY KEY, count INTEGER, timed_count INTEGER, total_ns INTEGER,
    self_ns INTEGER, min_ns INTEGER, max_ns INTEGER, host_ns INTEGER, elements INTEGER,
    bytes INTEGER, flops INTEGER
);
CREATE TABLE edge_rows (
    src INTEGER NOT NULL, dst INTEGER NOT NULL, kind TEXT NOT NULL, graph_id INTEGER NOT NULL,
    count INTEGER NOT NULL, programmatic INTEGER NOT NULL, PRIMARY KEY (src, dst, kind)
) WITHOUT ROWID;
CREATE TABLE execution_rows (
    id INTEGER PRIMARY KEY, node_id INTEGER NOT NULL, launch_id INTEGER, scope_run_id INTEGER,
    start_ns INTEGER, duration_ns INTEGER, stream_id INTEGER, bytes INTEGER
);
CREATE TABLE launch_rows (
    id INTEGER PRIMARY KEY, node_id INTEGER NOT NULL, graph_id INTEGER, scope_run_id INTEGER,
    host_ns INTEGER NOT NULL, start_ns INTEGER, duration_ns INTEGER, detail INTEGER NOT NULL,
    stream_id INTEGER, first_execution_id INTEGER NOT NULL, last_execution_id INTEGER
);
CREATE TABLE scope_run_rows (
    id INTEGER PRIMARY KEY, node_id INTEGER NOT NULL, parent_run_id INTEGER,
    thread_id INTEGER NOT NULL, start_ns INTEGER, duration_ns INTEGER
);
CREATE TABLE host_call_rows (
    id INTEGER PRIMARY KEY, node_id INTEGER NOT NULL, scope_run_id INTEGER,
    start_ns INTEGER NOT NULL, duration_ns INTEGER NOT NULL, bytes INTEGER,
    next_execution_id INTEGER NOT NULL
);
CREATE TABLE wait_rows (
    dst INTEGER NOT NULL, src INTEGER NOT NULL, dst_launch INTEGER, src_launch INTEGER,
    through INTEGER NOT NULL, PRIMARY KEY (dst, src)
) WITHOUT ROWID;
CREATE TABLE file_rows (
    id INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE
);
CREATE TABLE line_text_rows (
    file_id INTEGER NOT NULL, line INTEGER NOT NULL, text TEXT NOT NULL, PRIMARY KEY (file_id, line)
) WITHOUT ROWID;
CREATE TABLE ptx_rows (
    hash TEXT PRIMARY KEY, text TEXT NOT NULL
);
CREATE TABLE function_code_rows (
    function_id INTEGER PRIMARY KEY, code_bytes INTEGER, line_table TEXT NOT NULL, ptx TEXT
);
CREATE TABLE frame_rows (
    function_id INTEGER NOT NULL, id INTEGER NOT NULL, caller_id INTEGER, inlined TEXT,
    file_id INTEGER NOT NULL, line INTEGER, PRIMARY KEY (function_id, id)
) WITHOUT ROWID;
CREATE TABLE code_range_rows (
    function_id INTEGER NOT NULL, start_offset INTEGER NOT NULL, end_offset INTEGER NOT NULL,
    frame_id INTEGER NOT NULL, PRIMARY KEY (function_id, start_offset)
) WITHOUT ROWID;
CREATE TABLE sample_rows (
    function_id INTEGER NOT NULL, code_offset INTEGER NOT NULL, reason TEXT NOT NULL,
    samples INTEGER NOT NULL, PRIMARY KEY (function_id, code_offset, reason)
) WITHOUT ROWID;
CREATE TABLE call_site_rows (
    node_id INTEGER PRIMARY KEY, file TEXT, line INTEGER, object TEXT
);
