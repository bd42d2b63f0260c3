/* What must hold for the times of any trace, whatever the program did. */
#ifndef GRAPHEXPORT_TRACE_INVARIANTS_H
#define GRAPHEXPORT_TRACE_INVARIANTS_H

#include "trace/trace.h"

/* Adds a diagnostic `impossible_times` to the loaded trace for each rule that it breaks:
 *
 *   - work lies within the run;
 *   - work ends before the return of a synchronisation that awaited it;
 *   - within a replay, a node ends before one that depends on it by an ordinary edge starts;
 *   - a copy ends before the work of a replay that follows it in its stream;
 *   - a device is busy for no longer than from its first start to its last end.
 *
 * The cost does not grow with the run: the first and the last rule are read off the aggregates, and
 * the others off a bounded number of rows, which in a short run is all of them. */
bool invariants_check(struct trace *trace, struct error *err);

#endif
