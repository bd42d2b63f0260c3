/* Whether a trace is still being written. */
#ifndef GRAPHEXPORT_TRACE_LIVENESS_H
#define GRAPHEXPORT_TRACE_LIVENESS_H

#include <stdbool.h>

/* By the writer's lock or else its process id, as some file systems have no locks and format 1 took
 * none. The trace must not be open in this process. */
bool trace_has_writer(const char *path);

/* As trace_open(), but NULL if the trace has a writer, and with no word of why it failed. */
struct trace *trace_open_ended(const char *path);

#endif
