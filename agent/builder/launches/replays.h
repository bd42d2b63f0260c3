/* Launches of CUDA graphs, and the way of each record to its node. */
#ifndef AGENT_BUILDER_LAUNCHES_REPLAYS_H
#define AGENT_BUILDER_LAUNCHES_REPLAYS_H

#include "builder/launches/pending_launch.h"

void replays_launch(struct model *model, struct thread *thread, const struct event *event);

/* True if the record is one of those that the launch was sure to get. */
bool replay_take_record(struct model *model, struct replay *replay, const struct record *record);

/* Those records have all come. */
void replay_complete(struct model *model, struct replay *replay);

/* No more will be taken. The caller frees it. */
void replay_retire(struct model *model, struct replay *replay);

/* Queues the rows of the replays that changed. */
void replays_queue_rows(struct model *model);

#endif
