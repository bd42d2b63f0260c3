/* Direct copies between GPUs, which give no record after an EVENT_PEER_RECORDS_OFF. No call tells
 * them from copies within a GPU, so a launch awaits the record of either until all records of its
 * time have been flushed. */
#ifndef AGENT_BUILDER_LAUNCHES_MISSING_COPIES_H
#define AGENT_BUILDER_LAUNCHES_MISSING_COPIES_H

#include "builder/launches/pending_launch.h"

static inline bool operation_may_be_peer_copy(const struct operation *operation)
{
    return operation->kind == NODE_MEMCPY && operation->variant != VARIANT_HOST_TO_DEVICE &&
           operation->variant != VARIANT_DEVICE_TO_HOST &&
           operation->variant != VARIANT_HOST_TO_HOST;
}

/* At the launch of a replay whose nodes are timed. replay_take_record() shortens the list. */
void missing_copies_await(struct oom_guard *oom, struct replay *replay);

/* Whether the launch lacks records, and only those of such copies. */
bool launch_lacks_only_copies(const struct builder *builder, const struct pending_launch *pending);

/* Gives each of those an execution with no times, and reports the loss. */
void missing_copies_store(struct builder *builder, struct pending_launch *pending);

#endif
