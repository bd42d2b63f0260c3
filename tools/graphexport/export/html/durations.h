/* Some durations of each node, for its histogram. However long the run was, a bounded number of
 * executions is read, in stretches from all over it, and a bounded number is kept. */
#ifndef GRAPHEXPORT_EXPORT_HTML_DURATIONS_H
#define GRAPHEXPORT_EXPORT_HTML_DURATIONS_H

#include "base/json.h"
#include "trace/trace.h"

struct durations {
    size_t per_node;  /* the most that one node keeps */
    size_t *seen;     /* by node index: how many durations were read */
    int64_t *kept_ns; /* `per_node` for each node */
    uint64_t draw_count;
};

/* The same trace always gives the same sample. Call durations_free() also after a failure. */
bool durations_load(struct durations *durations, const struct trace *trace, struct error *err);

void durations_free(struct durations *durations);

/* A new array of the node's sampled durations; null if there are none. */
json_t *durations_json(const struct durations *durations, const struct node *node);

#endif
