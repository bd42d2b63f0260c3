/* The last stage of loading a trace, which a graph that is made in memory needs too. */
#ifndef GRAPHEXPORT_TRACE_LINK_H
#define GRAPHEXPORT_TRACE_LINK_H

#include "trace/trace.h"

/* Builds, or builds again, the lists of a trace whose rows are loaded: children, owned nodes, each
 * graph's nodes and each node's edges. */
void trace_link(struct trace *trace);

#endif
