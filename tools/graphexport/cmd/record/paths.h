/* Checks the agent's paths before the program starts: the agent can only warn and go on. */
#ifndef GRAPHEXPORT_CMD_RECORD_PATHS_H
#define GRAPHEXPORT_CMD_RECORD_PATHS_H

#include "base/error.h"

#define DEFAULT_TRACE_NAME "trace.%p.sqlite"

/* Returns the path for the agent, which the caller frees, or NULL with the cause in `fault`. */
typedef char *path_checker(const char *text, struct error *fault);

path_checker path_check_trace;  /* it may hold %p, %h and %r; the folder of NAME/ is created */
path_checker path_check_prefix; /* likewise */
path_checker path_check_library;

#endif
