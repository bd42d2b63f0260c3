/* Makes the runs of a trace follow its nodes, once trace/edit.h has merged or dropped some. In SQL,
 * kept_node(id) is the node that now has a stored node's runs, or NULL. kept_run(id) is a scope
 * run's own id or, if its scope was dropped, that of the nearest run around it that stays. */
#ifndef GRAPHEXPORT_TRACE_REDIRECT_H
#define GRAPHEXPORT_TRACE_REDIRECT_H

#include "trace/trace.h"

/* From here on, every query sees only the ids that stay. */
bool redirect_begin(struct trace *trace, struct error *err);

/* Defines the two functions on another connection, which must not use them after trace_close(). */
void redirect_define(const struct trace *trace, struct sqlite3 *db);

#endif
