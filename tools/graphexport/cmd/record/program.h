/* Runs the traced program as if graphexport were not between it and its caller. */
#ifndef GRAPHEXPORT_CMD_RECORD_PROGRAM_H
#define GRAPHEXPORT_CMD_RECORD_PROGRAM_H

#include "base/error.h"

/* Fails if `name` is no executable file, there or on PATH. */
bool program_check(const char *name, struct error *err);

/* Runs `words` to its end, passing signals on. Those signals stay blocked afterwards, so that a
 * late one cannot change how graphexport ends. */
bool program_run(char **words, int *wait_status, struct error *err);

/* Returns the program's exit status, or dies by the signal that killed it. */
int exit_like_child(int wait_status);

#endif
