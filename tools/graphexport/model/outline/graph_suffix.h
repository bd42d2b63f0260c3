/* Tells apart nameless graphs, and those whose names differ only by " #N", such as a server's batch
 * sizes. */
#ifndef GRAPHEXPORT_MODEL_OUTLINE_GRAPH_SUFFIX_H
#define GRAPHEXPORT_MODEL_OUTLINE_GRAPH_SUFFIX_H

#include "trace/names.h"

/* A caption by graph index: the launch or copy in which such namesakes differ most, as that graph
 * has it. Empty for a graph without namesakes, or if they do not differ. The caller frees them. */
struct strbuf *graph_suffixes_create(const struct trace *trace);

#endif
