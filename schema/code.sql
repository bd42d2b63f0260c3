-- The private tables that lead from nodes to code. They are empty unless the trace was recorded
-- with --lines, --stacks or --pc-sampling. Offsets are bytes from a kernel's start.

CREATE TABLE file_rows (
    id   INTEGER PRIMARY KEY, -- small, as every frame has one
    path TEXT NOT NULL UNIQUE -- as the compiler wrote it
);

CREATE TABLE line_text_rows (
    file_id INTEGER NOT NULL, -- file_rows.id
    line    INTEGER NOT NULL, -- from 1; only lines that gave code are kept
    text    TEXT NOT NULL,    -- as the file had it during the run
    PRIMARY KEY (file_id, line)
) WITHOUT ROWID;

CREATE TABLE ptx_rows (
    hash TEXT PRIMARY KEY, -- FNV-1a of the text, 16 hex digits
    text TEXT NOT NULL     -- a whole module
);

CREATE TABLE function_code_rows (
    function_id INTEGER PRIMARY KEY, -- function_rows.id
    code_bytes  INTEGER,             -- of its machine code
    line_table  TEXT NOT NULL,       -- ok; absent: compiled without; unreadable; not kept
    ptx         TEXT                 -- ptx_rows.hash of what was loaded, else of the cubin's copy
);

CREATE TABLE frame_rows (
    function_id INTEGER NOT NULL, -- function_rows.id
    id          INTEGER NOT NULL, -- from 0 within the kernel; a caller's is below its callees'
    caller_id   INTEGER,          -- the frame that it is inlined at; NULL in the kernel itself
    inlined     TEXT,             -- the inlined function that holds the line, demangled
    file_id     INTEGER NOT NULL, -- file_rows.id
    line        INTEGER,          -- NULL if the compiler gave none
    PRIMARY KEY (function_id, id)
) WITHOUT ROWID;

CREATE TABLE code_range_rows (
    function_id  INTEGER NOT NULL, -- function_rows.id
    start_offset INTEGER NOT NULL, -- of the first instruction
    end_offset   INTEGER NOT NULL, -- behind the last
    frame_id     INTEGER NOT NULL, -- frame_rows.id of their innermost frame
    PRIMARY KEY (function_id, start_offset)
) WITHOUT ROWID;

CREATE TABLE sample_rows (
    function_id INTEGER NOT NULL, -- function_rows.id
    code_offset INTEGER NOT NULL, -- of the instruction
    reason      TEXT NOT NULL,    -- why the warp stood there, in CUPTI's words; selected: it ran
    samples     INTEGER NOT NULL, -- over all launches of the kernel
    PRIMARY KEY (function_id, code_offset, reason)
) WITHOUT ROWID;

CREATE TABLE call_site_rows (
    node_id INTEGER PRIMARY KEY, -- node_rows.id of a function node
    file    TEXT,                -- of the call that it makes; NULL without debug information
    line    INTEGER,             -- of that call
    object  TEXT                 -- the executable or library; NULL for Python
);
