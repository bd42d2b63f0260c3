/* Finds the command that a command line asks for, and runs it. */
#ifndef GRAPHEXPORT_CMD_DISPATCH_H
#define GRAPHEXPORT_CMD_DISPATCH_H

#include "base/error.h"

/* `words` is argv without the program's name. If `err` gets set, the status means nothing. */
enum status dispatch(char **words, struct error *err);

#endif
