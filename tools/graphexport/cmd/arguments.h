/* Turns the words of a command line into `struct arguments`, by the command's tables. */
#ifndef GRAPHEXPORT_CMD_ARGUMENTS_H
#define GRAPHEXPORT_CMD_ARGUMENTS_H

#include "cmd/command.h"

/* `words` ends with NULL, and starts after the verb. Call arguments_free() also after a failure.
 * With --help among them, the rest goes unchecked and argument_flag(arguments, "help") holds. */
bool arguments_parse(struct arguments *arguments, const struct command *command, char **words,
                     struct error *err);

void arguments_free(struct arguments *arguments);

/* The `nth` option that the command takes, its own first; NULL past the last. */
const struct command_option *command_nth_option(const struct command *command, size_t nth);

bool command_is_format(const struct command *command);

#endif
