/* Finds the verb that a command line asks for, and runs it. */
#ifndef GRAPHEXPORT_CMD_DISPATCH_H
#define GRAPHEXPORT_CMD_DISPATCH_H

#include "cmd/command.h"

/* Ends with NULL. */
extern const struct command *const verbs[];

/* May rearrange `argv`. If `err` gets set, the status means nothing. */
enum status dispatch(char **argv, struct error *err);

#endif
