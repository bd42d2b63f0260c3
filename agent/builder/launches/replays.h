/* Launches of CUDA graphs. */
#ifndef AGENT_BUILDER_LAUNCHES_REPLAYS_H
#define AGENT_BUILDER_LAUNCHES_REPLAYS_H

#include "builder/state/thread.h"

void replays_launch(struct builder *builder, struct thread *thread, const struct event *event);

#endif
