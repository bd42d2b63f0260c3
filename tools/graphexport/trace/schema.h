/* Tells a trace from other SQLite files, and makes a trace of any format read as the current one.
 */
#ifndef GRAPHEXPORT_TRACE_SCHEMA_H
#define GRAPHEXPORT_TRACE_SCHEMA_H

#include "base/error.h"

struct sqlite3;

/* Checks the file's tables against its format version. Then it hides the file's views, and each
 * table that differs from the current format's, behind temporary views that come from this
 * program's own schemas. A table that the file's format lacks reads as empty, and such a column as
 * its DEFAULT or NULL. No row is copied. */
bool schema_verify(struct sqlite3 *db, const char *path, struct error *err);

/* Makes the tables of runs give their ids through the functions of trace/redirect.h. */
bool schema_redirect(struct sqlite3 *db, const char *path, struct error *err);

/* Whether the file itself has the table. */
bool schema_has_table(struct sqlite3 *db, const char *table);

#endif
