/* Tells apart nameless graphs, and those whose names differ only by " #N", such as a server's batch
 * sizes. */
#ifndef GRAPHEXPORT_MODEL_OUTLINE_GRAPH_SUFFIX_H
#define GRAPHEXPORT_MODEL_OUTLINE_GRAPH_SUFFIX_H

#include "trace/names.h"

/* By graph index, a suffix for the title: the launch or copy in which the graphs of one name differ
 * most, as that graph has it. Empty if no other graph has the name, or if they do not differ. The
 * caller frees the array. */
struct strbuf *graph_suffixes_create(const struct trace *trace);

#endif
