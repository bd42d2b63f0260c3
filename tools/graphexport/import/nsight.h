/* Reads what `nsys export --type sqlite` writes. A table or a column that the file's version lacks
 * counts as empty. */
#ifndef GRAPHEXPORT_IMPORT_NSIGHT_H
#define GRAPHEXPORT_IMPORT_NSIGHT_H

#include "import/foreign.h"

struct sqlite3;

/* Adds each process to `file`, sorted. Messages name `path`. */
bool nsight_read(struct foreign_file *file, struct sqlite3 *db, const char *path,
                 struct error *err);

#endif
