/* --help, from the commands' own tables. */
#ifndef GRAPHEXPORT_CMD_HELP_H
#define GRAPHEXPORT_CMD_HELP_H

#include "cmd/command.h"

void help_write_overview(FILE *out);
void help_write_command(FILE *out, const struct command *command);

#endif
