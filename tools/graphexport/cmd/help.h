/* --help, from the verbs' own tables. help2man and the shells' completion read it. */
#ifndef GRAPHEXPORT_CMD_HELP_H
#define GRAPHEXPORT_CMD_HELP_H

#include "cmd/command.h"

#include <stdio.h>

/* `verbs` ends with NULL. */
void help_write_overview(FILE *out, const struct command *const *verbs);

void help_write_verb(FILE *out, const struct command *verb);

#endif
