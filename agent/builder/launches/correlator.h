/* Joins launches to their records, by correlation id. Either may come first. */
#ifndef AGENT_BUILDER_LAUNCHES_CORRELATOR_H
#define AGENT_BUILDER_LAUNCHES_CORRELATOR_H

#include "builder/launches/pending_launch.h"

struct correlator *correlator_new(struct oom_guard *oom, const struct trace_start *start);

/* For the caller to fill in. It waits for `expected` records. `executable` is the one that a
 * replay holds, or NULL. */
struct pending_launch *correlator_add_launch(struct builder *builder, uint32_t correlation_id,
                                             struct node *node, uint32_t expected,
                                             const struct graph_exec *exec);

void correlator_take_record(struct builder *builder, const struct record *record);

/* Between these, records of launches that were not seen are no loss. */
void correlator_pause(struct builder *builder);
void correlator_resume(struct builder *builder);

/* Tries again the records that came before their launch, and gives up on old ones. */
void correlator_advance(struct builder *builder);

/* Gives rows to the launches that have waited long, so that a hung kernel is in the file. */
void correlator_prepare_commit(struct builder *builder);

void correlator_finish(struct builder *builder);

#endif
