/* Keeps different kernels from having one short name. */
#ifndef GRAPHEXPORT_TRACE_NAMING_NAMESAKES_H
#define GRAPHEXPORT_TRACE_NAMING_NAMESAKES_H

#include "trace/trace.h"

/* Sets each function's short_name, and its nodes', to its base_name and whatever tells it from the
 * other functions of these traces that have that base_name: "elementwise<add, float>". */
void namesakes_distinguish(struct trace *const *traces, size_t count);

/* Likewise for functions of no open trace, which need only a name and a short_name. */
void namesakes_distinguish_functions(struct function *functions, size_t count, struct arena *arena);

#endif
