/* Stores the steps in a trace whose program has ended, so that SQL needs no `annotate`. */
#ifndef GRAPHEXPORT_CMD_RECORD_FINISH_H
#define GRAPHEXPORT_CMD_RECORD_FINISH_H

#include <stdbool.h>

/* Works in a child process, so that nothing there can change the status of `record`. On any failure
 * the trace stays as it was, and the user is told. False if a signal asked it to stop. */
bool trace_finish(const char *path);

#endif
