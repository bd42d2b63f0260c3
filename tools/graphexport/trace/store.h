/* Writes what naming and other edits have made of a trace back into its file. */
#ifndef GRAPHEXPORT_TRACE_STORE_H
#define GRAPHEXPORT_TRACE_STORE_H

#include "trace/trace.h"

/* `db` is a writable connection to the trace's file, which has the current format, inside a
 * transaction. It replaces the nodes, their totals and edges, makes the runs follow them, and
 * records the rules, so that the file then loads as `trace` is now. */
bool trace_store_nodes(const struct trace *trace, struct sqlite3 *db, struct error *err);

#endif
