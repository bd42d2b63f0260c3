/* The arrows of the `waits` view, whose ends are eager executions and whole replays. */
#ifndef GRAPHEXPORT_EXPORT_PERFETTO_WAITS_H
#define GRAPHEXPORT_EXPORT_PERFETTO_WAITS_H

#include "export/perfetto/flows.h"
#include "trace/query.h"

struct waits {
    struct query query; /* by destination */
    bool has_row;
    struct wait_source *sources; /* by id */
    size_t source_count;
};

/* For the waits whose destination is among these executions. Call waits_end() in any case. */
bool waits_begin(struct waits *waits, const struct trace *trace, struct id_range executions,
                 struct error *err);

/* Give the work in launch order, a replay by its first_execution_id. Arrows arrive at `first` and
 * leave from `last`. */
void waits_add(struct waits *waits, struct flows *flows, int64_t id, struct slice_ref first,
               struct slice_ref last);

bool waits_end(struct waits *waits, struct error *err);

#endif
