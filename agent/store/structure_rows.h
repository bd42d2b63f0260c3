/* Writes the part of the model that grows with the program rather than with the run. */
#ifndef AGENT_STORE_STRUCTURE_ROWS_H
#define AGENT_STORE_STRUCTURE_ROWS_H

#include "model/model.h"
#include "store/database.h"

/* Whether structure_rows_write() has anything to do. */
bool structure_rows_are_pending(const struct model *model);

/* Writes what has changed, and marks it as written. */
void structure_rows_write(struct database *database, struct model *model);

/* Writes what even an empty trace has: meta and graph 0. */
void structure_rows_write_start(struct database *database, struct model *model);

void structure_rows_write_diagnostic(struct database *database,
                                     const struct diagnostic_row *diagnostic);

#endif
