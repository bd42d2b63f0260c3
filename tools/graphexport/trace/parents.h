/* Checks that the stored scopes form trees, and puts each loaded node under its own. */
#ifndef GRAPHEXPORT_TRACE_PARENTS_H
#define GRAPHEXPORT_TRACE_PARENTS_H

#include "trace/trace.h"

/* `parent_ids` is by node index. A scope that `annotate` added has a higher id than its nodes,
 * which clears `*is_ordered`. */
bool node_parents_link(struct trace *trace, const int64_t *parent_ids, bool *is_ordered,
                       struct error *err);

#endif
