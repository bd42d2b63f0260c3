/* Turns the options of `record` into the variables that inject the agent and set it up. */
#ifndef GRAPHEXPORT_CMD_RECORD_ENVIRONMENT_H
#define GRAPHEXPORT_CMD_RECORD_ENVIRONMENT_H

#include "cmd/arguments.h"

/* Checks every setting, be it an option or an inherited variable, and puts it into this process's
 * environment. Paths become absolute, so that they hold in a program that changes its folder. */
bool environment_prepare(const struct arguments *arguments, struct error *err);

void environment_set(const char *variable, const char *value);

#endif
