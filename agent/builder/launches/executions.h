/* From a record and its node to a row of `executions` and the aggregates. */
#ifndef AGENT_BUILDER_LAUNCHES_EXECUTIONS_H
#define AGENT_BUILDER_LAUNCHES_EXECUTIONS_H

#include "builder/launches/pending_launch.h"

/* `row` comes with its own id, its launch's and its scope run's. The caller has counted the run.
 * `launched_ns` is when an eager launch returned, or UNKNOWN. */
void execution_add(struct model *model, struct node *node, const struct record *record,
                   struct execution_row row, int64_t launched_ns);

/* The same for work that has no record, and so no times and no stream. */
void execution_add_unrecorded(struct model *model, const struct node *node, int64_t bytes,
                              struct execution_row row);

void execution_add_eager(struct model *model, struct pending_launch *pending,
                         const struct record *record);

/* A row with no times, which the record replaces if it comes. */
void execution_add_untimed(struct model *model, struct pending_launch *pending);

void execution_add_unplaced(struct builder *builder, const struct record *record, int64_t launch_id,
                            int64_t id);

/* Counts a run that was not counted at its launch. */
void execution_count(struct model *model, struct node *node, const struct record *record);

#endif
