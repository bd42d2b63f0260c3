/* Tells apart the CUDA graphs that were built under one scope, such as a server's pieces and batch
 * sizes: "Model #12" becomes "Model (layers 0-1, grid 8)". */
#ifndef GRAPHEXPORT_TRACE_NAMING_GRAPHS_H
#define GRAPHEXPORT_TRACE_NAMING_GRAPHS_H

#include "trace/trace.h"

/* Sets each graph's name, numbered_name and mark. It may be called again after an edit. */
void graphs_name(struct trace *trace);

#endif
