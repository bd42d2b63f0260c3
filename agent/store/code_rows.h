/* Writes the tables of schema/code.sql. */
#ifndef AGENT_STORE_CODE_ROWS_H
#define AGENT_STORE_CODE_ROWS_H

#include "model/model.h"
#include "store/database.h"

bool code_rows_are_pending(const struct model *model);

/* With each line table goes the text of its lines, from the source files that are at hand. */
void code_rows_write(struct database *database, struct model *model);

#endif
