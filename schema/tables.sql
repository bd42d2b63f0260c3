-- The private tables of a trace. Read them through the views in views.sql: only those are stable.
-- Times are nanoseconds since meta.start_unix_ns. NULL means unknown.

PRAGMA application_id = 1195460436; -- "GAGT"
PRAGMA user_version = 2;            -- the format version

CREATE TABLE meta_rows (
    key   TEXT PRIMARY KEY, -- schema/README.md has the keys
    value                   -- text or a number
) WITHOUT ROWID;

CREATE TABLE diagnostic_rows (
    code     TEXT NOT NULL,    -- a stable identifier, such as records_lost
    subject  TEXT NOT NULL,    -- the range, scope or setting concerned; '' if none
    severity TEXT NOT NULL,    -- loss: data is missing; warning: the program misbehaved; note
    count    INTEGER NOT NULL, -- how often it happened
    message  TEXT NOT NULL,    -- what happened and, where there is one, the remedy
    PRIMARY KEY (code, subject)
) WITHOUT ROWID;

CREATE TABLE device_rows (
    id                INTEGER PRIMARY KEY, -- the CUDA device ordinal
    name              TEXT,    -- the product name
    compute_major     INTEGER, -- compute capability
    compute_minor     INTEGER, -- compute capability
    multiprocessors   INTEGER, -- streaming multiprocessors
    clock_khz         INTEGER, -- peak multiprocessor clock
    memory_clock_khz  INTEGER, -- peak memory clock
    memory_bus_bits   INTEGER, -- peak bytes a second are 2 * memory clock * bus bits / 8
    memory_bytes      INTEGER, -- device memory
    busy_ns           INTEGER, -- time during which at least one execution ran
    first_start_ns    INTEGER, -- start of the first execution
    last_end_ns       INTEGER  -- end of the last execution
);

CREATE TABLE stream_rows (
    id      INTEGER PRIMARY KEY, -- small, so that an execution spends one byte on it
    device  INTEGER NOT NULL,    -- device_rows.id
    context INTEGER NOT NULL,    -- CUPTI's context id
    stream  INTEGER NOT NULL,    -- CUPTI's stream id
    name    TEXT                 -- given through NVTX
);

CREATE TABLE thread_rows (
    id   INTEGER PRIMARY KEY, -- small, so that a scope run spends one byte on it
    tid  INTEGER NOT NULL,    -- the kernel's thread id
    name TEXT                 -- given through NVTX
);

CREATE TABLE graph_rows (
    id           INTEGER PRIMARY KEY, -- 0 is the eager graph
    name         TEXT NOT NULL,       -- after the scopes open when it was built; unique
    path         TEXT NOT NULL,       -- those scopes' names joined by /
    origin       TEXT NOT NULL,       -- eager, capture, explicit, update or inferred
    status       TEXT NOT NULL,       -- ok or failed
    error        TEXT,                -- the CUDA error that ended a failed capture
    error_path   TEXT,                -- the scopes in which that capture broke
    same_as      INTEGER,             -- the first graph with the same work, edges and scopes
    build_count  INTEGER NOT NULL,    -- instantiations and updates that gave this graph, at least 1
    launch_count INTEGER NOT NULL,    -- replays while recording was on
    built_ns     INTEGER              -- when it was first built
);

CREATE TABLE function_rows (
    id        INTEGER PRIMARY KEY,
    symbol    TEXT NOT NULL, -- as the module has it
    name      TEXT NOT NULL, -- demangled
    src_dtype TEXT,          -- for a cast, where the name tells
    dst_dtype TEXT,          -- for a cast, where the name tells
    promotes  INTEGER,       -- 1 if it casts implicitly while doing other work
    ptx_hash  TEXT,          -- FNV-1a of the module's PTX, 16 hex digits
    code_hash TEXT,          -- of the kernel's own machine code, 16 hex digits
    file      TEXT,          -- of the definition
    line      INTEGER        -- of the definition
);

CREATE TABLE node_rows (
    id          INTEGER PRIMARY KEY, -- above its owner's, and its parent's unless annotate added that
    graph_id    INTEGER NOT NULL,    -- graph_rows.id
    parent_id   INTEGER,             -- the enclosing scope, in the same graph; NULL at the top
    owner_id    INTEGER,             -- the enclosing child_graph or conditional
    body        INTEGER,             -- which body of a conditional owner, from 0
    kind        TEXT NOT NULL,       -- see schema/README.md
    name        TEXT,                -- NULL for a kernel, which has its function's
    function_id INTEGER,             -- function_rows.id of a kernel
    inner_path  TEXT,                -- for a scope, the path of the nodes directly under it
    layer       INTEGER,             -- index of the nearest layer, the node itself included
    op          TEXT,                -- what work does: Matmul, AsType, Copy, ...
    category    TEXT,                -- of the nearest scope that has one: Attention, FFN, ...
    device      INTEGER,             -- device_rows.id of work
    target_id   INTEGER              -- graph_rows.id that a graph_launch replays
);

-- What the naming rules need to know of a scope, besides its name. Most scopes have no row.
CREATE TABLE range_rows (
    node_id        INTEGER PRIMARY KEY, -- node_rows.id
    domain         TEXT,                -- NVTX's, of its first range; NULL for the default one
    has_given_kind INTEGER NOT NULL     -- 1 if its kind came through the C API
);

-- The rules that have named the trace. They tell what newer built-in rules may change.
CREATE TABLE rule_rows (
    id   INTEGER PRIMARY KEY, -- 0 the built-in rules; then a user's files, in the order of their use
    text TEXT NOT NULL        -- the whole file
);

-- The nodes that are, or lie in, a layer which no range names. `record` and `annotate` fill it.
CREATE TABLE inferred_rows (
    node_id INTEGER PRIMARY KEY -- node_rows.id
);

CREATE TABLE kernel_rows (
    node_id              INTEGER PRIMARY KEY, -- node_rows.id
    grid_x INTEGER, grid_y INTEGER, grid_z INTEGER,          -- blocks, at the first launch
    block_x INTEGER, block_y INTEGER, block_z INTEGER,       -- threads, at the first launch
    cluster_x INTEGER, cluster_y INTEGER, cluster_z INTEGER, -- blocks; NULL with no cluster
    varies               INTEGER NOT NULL, -- 1 if a later launch had another shape
    shared_bytes         INTEGER, -- static plus dynamic shared memory of a block
    dynamic_shared_bytes INTEGER, -- the part given at launch
    local_bytes          INTEGER, -- local memory of a thread
    registers            INTEGER, -- of a thread
    occupancy            REAL     -- theoretical: resident warps over the most possible, 0 to 1
);

-- The distinct calls of a framework's operators. agent/common/operators works out their figures.
CREATE TABLE operator_rows (
    id            INTEGER PRIMARY KEY,
    name          TEXT NOT NULL,    -- such as aten::mm
    shapes        TEXT,             -- of the input tensors, in JSON: [[8,64],[64,32]]
    dtypes        TEXT,             -- likewise: ["bfloat16","bfloat16"]
    flops         INTEGER,          -- of the whole call; a multiply-add is 2
    bytes         INTEGER,          -- the least that it must read and write; a collective's message
    compute_dtype TEXT,             -- of the factors that `flops` counts
    m INTEGER, n INTEGER, k INTEGER, -- of a matmul: [m,k] by [k,n], for each of a batch
    src_dtype     TEXT,             -- of a cast
    dst_dtype     TEXT,             -- of a cast
    is_first      INTEGER NOT NULL  -- 0 in the row for a call's kernels after its first
);

-- The call that launched each kernel.
CREATE TABLE kernel_operator_rows (
    node_id     INTEGER PRIMARY KEY, -- node_rows.id
    operator_id INTEGER NOT NULL,    -- operator_rows.id: that of most runs, else of a late one
    is_main     INTEGER NOT NULL,    -- 1 if it is the longest kernel of that call
    varies      INTEGER NOT NULL,    -- 1 if another run had another call
    default_id  INTEGER,             -- operator_rows.id of the runs before that
    varied_at   INTEGER              -- execution_rows.id of that run, if it was eager
);

CREATE TABLE transfer_rows (
    node_id   INTEGER PRIMARY KEY, -- node_rows.id of a memcpy, memset, alloc or free
    direction TEXT,                -- of a copy: HtoD, DtoH, DtoD, HtoH or PtoP
    memory    TEXT,                -- pageable, pinned, managed or device: a copy's host side, or
                                   -- the memory that is set, allocated or freed
    bytes     INTEGER,             -- of the first run
    varies    INTEGER NOT NULL     -- 1 if a later run had another size, direction or memory
);

CREATE TABLE stat_rows (
    node_id     INTEGER PRIMARY KEY, -- node_rows.id
    count       INTEGER, -- runs; NULL inside a conditional, until records have counted them all
    timed_count INTEGER, -- runs of work, or replays under a graph_launch, that were measured
    total_ns    INTEGER, -- measured GPU time, inclusive
    self_ns     INTEGER, -- measured GPU time that no other node counts as its own
    min_ns      INTEGER, -- shortest execution, or shortest summed replay
    max_ns      INTEGER, -- longest execution, or longest summed replay
    host_ns     INTEGER, -- host time of an eager scope, sync, alloc, free or graph_launch
    elements    INTEGER, -- sum over a scope's runs, from NVTX payloads or the C API
    bytes       INTEGER, -- sum of bytes copied, set, allocated or freed, or declared for a scope
    flops       INTEGER  -- sum of operations declared for a scope
);

-- Hardware counters of kernels, copies and memsets, with --counters. Each is a mean over `runs`.
CREATE TABLE counter_rows (
    node_id          INTEGER PRIMARY KEY, -- node_rows.id
    runs             INTEGER NOT NULL,    -- that were sampled, at least 1
    duration_ns      INTEGER NOT NULL,    -- of such a run
    dram_read_bytes  INTEGER,             -- from device memory
    dram_write_bytes INTEGER,             -- to it; L2 may hold a write back until later work runs
    l2_bytes         INTEGER,             -- read from and written to the L2 cache
    sm_active        REAL,                -- share of the run in which an SM had a warp, over all SMs
    tensor_active    REAL,                -- likewise for its tensor cores
    issue_active     REAL,                -- instructions over the most possible; all three are 0 to 1
    shared           INTEGER NOT NULL     -- 1 if other work overlapped or blurred it
);

CREATE TABLE edge_rows (
    src          INTEGER NOT NULL, -- node_rows.id
    dst          INTEGER NOT NULL, -- node_rows.id
    kind         TEXT NOT NULL,    -- depends, sequence or calls
    graph_id     INTEGER NOT NULL, -- graph_rows.id
    count        INTEGER NOT NULL, -- times seen in graph 0; 1 in a CUDA graph
    programmatic INTEGER NOT NULL, -- 1 if dst may start before src has ended
    PRIMARY KEY (src, dst, kind)
) WITHOUT ROWID;

-- The tables below grow with the run. They have no index, as each would double their size.

CREATE TABLE execution_rows (
    id           INTEGER PRIMARY KEY, -- launch order, with gaps; no order within one replay
    node_id      INTEGER NOT NULL,    -- node_rows.id
    launch_id    INTEGER,             -- launch_rows.id; NULL for eager work
    scope_run_id INTEGER,             -- scope_run_rows.id; replayed work has its launch's
    start_ns     INTEGER,             -- NULL for reported work and work that never ended
    duration_ns  INTEGER,             -- NULL for work that never ended
    stream_id    INTEGER,             -- stream_rows.id
    bytes        INTEGER,             -- of a copy or memset, if not transfer_rows.bytes
    lead_ticks   INTEGER              -- of eager work: from its launch call's return to start_ns, in
                                      -- units of 250 ns, which take a byte less
);

-- A kernel's runs from kernel_operator_rows.varied_at on, but for those whose call was not observed.
CREATE TABLE run_operator_rows (
    id          INTEGER PRIMARY KEY, -- execution_rows.id
    operator_id INTEGER              -- operator_rows.id
);

CREATE TABLE launch_rows (
    id                 INTEGER PRIMARY KEY, -- launch order
    node_id            INTEGER NOT NULL, -- the graph_launch node
    graph_id           INTEGER,          -- the version that was current; NULL if unknown
    scope_run_id       INTEGER,          -- scope_run_rows.id
    host_ns            INTEGER NOT NULL, -- when the host made the call
    start_ns           INTEGER,          -- start of its first execution
    duration_ns        INTEGER,          -- from there to the end of its last
    detail             INTEGER NOT NULL, -- 0 nodes, 1 whole, 2 counted
    stream_id          INTEGER,          -- stream_rows.id of a replay timed as a whole
    first_execution_id INTEGER NOT NULL, -- its place in the launch order of executions
    last_execution_id  INTEGER,          -- its executions' ids lie between these two
    call_ns            INTEGER           -- how long the call took
);

CREATE TABLE scope_run_rows (
    id            INTEGER PRIMARY KEY, -- in order of opening
    node_id       INTEGER NOT NULL,    -- a scope of graph 0
    parent_run_id INTEGER,             -- scope_run_rows.id
    thread_id     INTEGER NOT NULL,    -- thread_rows.id
    start_ns      INTEGER,             -- host time; NULL for a reported brick
    duration_ns   INTEGER              -- NULL if it was never closed
);

-- Runs of under 100 us that hold nothing, where their scope repeats between two launches. They are
-- not in scope_run_rows. The first 4,000 runs of a trace are never summed.
CREATE TABLE summed_run_rows (
    id          INTEGER PRIMARY KEY, -- the first run's place among the ids of scope_run_rows
    node_id     INTEGER NOT NULL,    -- a scope of graph 0
    thread_id   INTEGER NOT NULL,    -- thread_rows.id
    start_ns    INTEGER NOT NULL,    -- host time of the first run
    duration_ns INTEGER NOT NULL,    -- from there to the end of the last
    runs        INTEGER NOT NULL,    -- how many
    host_ns     INTEGER NOT NULL,    -- the sum of their durations
    self_ns     INTEGER NOT NULL     -- the part of that outside the runs in them
);

CREATE TABLE host_call_rows (
    id                INTEGER PRIMARY KEY, -- in order of return
    node_id           INTEGER NOT NULL,    -- a sync, alloc, free or host node of graph 0
    scope_run_id      INTEGER,             -- scope_run_rows.id
    start_ns          INTEGER NOT NULL,    -- host time
    duration_ns       INTEGER NOT NULL,    -- of the call
    bytes             INTEGER,             -- allocated or freed
    next_execution_id INTEGER NOT NULL     -- executions from this id on were launched later
);

-- Host time outside launches and host calls. A thread's calls of one cause share a row until the
-- next launch or host call, and so do its equal samples of Python in a row.
CREATE TABLE host_span_rows (
    id                INTEGER PRIMARY KEY, -- in order of the first call's return
    cause             INTEGER NOT NULL,    -- 0 graph_build, 1 compile, 2 tracer, 3 python
    scope_run_id      INTEGER,             -- scope_run_rows.id at the first call
    thread_id         INTEGER NOT NULL,    -- thread_rows.id
    start_ns          INTEGER NOT NULL,    -- host time of the first call
    duration_ns       INTEGER NOT NULL,    -- from there to the end of the last
    spent_ns          INTEGER NOT NULL,    -- the part of that inside the calls
    next_execution_id INTEGER NOT NULL,    -- executions from this id on were launched later
    node_id           INTEGER              -- for python, the function node of the sampled line
);

CREATE TABLE wait_rows (
    dst          INTEGER NOT NULL, -- execution_rows.id, or a launch's first_execution_id
    src          INTEGER NOT NULL, -- likewise
    dst_node     INTEGER NOT NULL DEFAULT 0, -- node_rows.id of the replay's node that waits; 0 if
    src_node     INTEGER NOT NULL DEFAULT 0, -- all of it does. Likewise, the node that is awaited
    dst_launch   INTEGER,          -- launch_rows.id if dst is a replay
    src_launch   INTEGER,          -- launch_rows.id if src is a replay
    through      INTEGER NOT NULL, -- 0 an event, 1 the legacy default stream, 2 the host, 3 a value
                                   -- or semaphore, 4 one graph exec, 5 a stream that no record names
    src_last     INTEGER, -- if the call that launched src may have given more executions, their
                          -- highest possible id. The wait is for the last of them
    PRIMARY KEY (dst, src, dst_node, src_node)
) WITHOUT ROWID;

-- With --mode window, the host's times between which launches were recorded.
CREATE TABLE window_rows (
    id            INTEGER PRIMARY KEY, -- from 1, in order of time
    start_ns      INTEGER NOT NULL,    -- 0 if it began with the program
    end_ns        INTEGER,             -- NULL if it lasted until the trace's end
    first_work_ns INTEGER,             -- the start of its first work, on any device
    last_work_ns  INTEGER,             -- the end of its last
    stall_ns      INTEGER              -- the longer of the times for which CUDA calls were held,
                                       -- to attach CUPTI and to let go; NULL if it stayed attached
);

-- The agent leaves the tables below empty. `record` and `annotate` fill them.

CREATE TABLE step_kind_rows (
    id       INTEGER PRIMARY KEY, -- from 1, the main kind first
    name     TEXT NOT NULL,       -- unique
    source   INTEGER NOT NULL,    -- 0 nothing repeats, 1 a range, 2 a loop, 4 a graph's replays
    scope_id INTEGER,             -- node_rows.id of its range
    graph_id INTEGER              -- graph_rows.id of the largest graph that it replays
);

CREATE TABLE step_rows (
    id       INTEGER PRIMARY KEY, -- from 1, in order of time
    kind_id  INTEGER NOT NULL,    -- step_kind_rows.id
    state    INTEGER NOT NULL,    -- 0 steady, 1 warm-up, 2 paused, 3 incomplete
    start_ns INTEGER,             -- when the host had begun it and the GPU had ended the last
    wall_ns  INTEGER,             -- up to the next one's start
    busy_ns  INTEGER,             -- of its busiest device; NULL if not measured, or not read
    exposed_communication_ns INTEGER -- summed over the devices; NULL also if a replay was timed whole
);

-- The last two tables spare reports the search for a long run's steps. Other runs leave them empty.

CREATE TABLE step_extent_rows (
    id                 INTEGER PRIMARY KEY, -- step_rows.id
    detail             INTEGER NOT NULL,    -- the highest launch_rows.detail of its replays
    lacks_times        INTEGER NOT NULL,    -- 1 if some of its work should have a time and has none
    first_work_ns      INTEGER,             -- the start of its first work
    last_work_ns       INTEGER,             -- the end of its last
    scope_run_id       INTEGER,             -- scope_run_rows.id of its range
    execution_count    INTEGER NOT NULL,    -- eager and replayed, at most
    first_execution_id INTEGER, last_execution_id INTEGER, -- of its eager work
    first_launch_id    INTEGER, last_launch_id    INTEGER, -- of its replays
    first_call_id      INTEGER, last_call_id      INTEGER, -- of its host calls
    first_run_id       INTEGER, last_run_id       INTEGER  -- of its scope runs
);

CREATE TABLE step_search_rows (
    fingerprint       INTEGER PRIMARY KEY, -- of the file and the reader; the rows hold while it does
    is_unsettled      INTEGER NOT NULL,    -- 1 if no step was steady, so that others count
    has_warm_up_pause INTEGER NOT NULL,    -- 1 if a pause ended the warm-up
    pause_count       INTEGER NOT NULL,    -- of later pauses
    pause_ns          INTEGER NOT NULL     -- their length
);
