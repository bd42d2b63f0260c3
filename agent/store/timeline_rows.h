/* Writes the rows that grow with the run, and drops the oldest to keep the file within its limit.
 */
#ifndef AGENT_STORE_TIMELINE_ROWS_H
#define AGENT_STORE_TIMELINE_ROWS_H

#include "model/model.h"
#include "store/database.h"

/* Marks, oldest first. The rows up to a mark can be dropped together. */
struct retention {
    struct retention_mark *list;
    size_t rows_since_last;
};

size_t timeline_rows_pending(const struct model *model);

/* Empties the model's arrays of rows. */
void timeline_rows_write(struct database *database, struct model *model,
                         struct retention *retention, uint64_t max_bytes);

#endif
