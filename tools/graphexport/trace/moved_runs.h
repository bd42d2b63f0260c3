/* Gives executions and replays to other nodes than the file says, once a node has been split. From
 * then on all queries see the new nodes. The file stays as it is. */
#ifndef GRAPHEXPORT_TRACE_MOVED_RUNS_H
#define GRAPHEXPORT_TRACE_MOVED_RUNS_H

#include "trace/writer.h"

enum run_table {
    RUNS_EAGER,   /* execution_rows */
    RUNS_REPLAYS, /* launch_rows */
    RUN_TABLE_COUNT,
};

struct run_move {
    int64_t offset; /* of the row's id from its block's first_id */
    int64_t node_id;
};

/* Like steps share their moves. */
struct run_block {
    int64_t first_id;
    const struct run_move *moves; /* by rising offset; at least one */
    size_t count;
};

struct moved_runs {
    const struct run_block *blocks; /* by rising first_id */
    size_t count;
};

/* NULL if the row stays. */
const struct run_move *run_move_find(const struct moved_runs *moved, int64_t id);

/* Once for each table. The blocks and their moves must lie in the trace's arena. */
bool trace_move_runs(struct trace *trace, enum run_table table, struct moved_runs moved,
                     struct error *err);

/* Makes the moves in the file itself. A copy has them already. */
void moved_runs_store(const struct trace *trace, struct trace_writer *writer);

#endif
