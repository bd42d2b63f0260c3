/* Gives a trace's kernels the ops, categories and dtypes of the present rules. */
#ifndef GRAPHEXPORT_TRACE_NAMING_OPS_H
#define GRAPHEXPORT_TRACE_NAMING_OPS_H

#include "trace/naming/rule_history.h"

/* True if a node's own_category has changed, so that an edit must be committed. */
bool ops_name(struct trace *trace, const struct rule_history *history);

#endif
