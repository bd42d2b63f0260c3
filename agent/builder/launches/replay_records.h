/* Takes each activity record of a replay to its graph node, and keeps the replay's row up to date.
 */
#ifndef AGENT_BUILDER_LAUNCHES_REPLAY_RECORDS_H
#define AGENT_BUILDER_LAUNCHES_REPLAY_RECORDS_H

#include "builder/launches/pending_launch.h"

/* True if the record is one of those that the replay expects: it is of unconditional work, or times
 * the whole replay. */
bool replay_take_record(struct builder *builder, struct replay *replay,
                        const struct record *record);

/* For a node of the replay's version that gave no record. */
void replay_add_untimed(struct builder *builder, struct replay *replay, uint32_t index);

/* Adds a launch of `graph`, which may be NULL, by one of its kernels. A replay that is timed as a
 * whole only grows longer. */
void replay_take_device_launch(struct builder *builder, struct replay *replay, struct graph *graph,
                               const struct record *record);

/* No expected record is still to come. */
void replay_complete(struct model *model, struct replay *replay);

/* The replay will take no more records. The caller frees it. */
void replay_retire(struct builder *builder, struct replay *replay);

/* replays_queue_rows() hands the rows of the marked replays to the store. */
void replay_mark_changed(struct builder *builder, struct replay *replay);
void replays_queue_rows(struct builder *builder);

/* At the launch of a replay whose version is known. The graph exec may be updated to other sizes
 * before the records come, and the version may stand for several. */
void replay_keep_sizes(struct oom_guard *oom, struct replay *replay);

#endif
