/* The program's live allocations, so that a free can tell its size. */
#ifndef AGENT_BUILDER_LAUNCHES_ALLOCATIONS_H
#define AGENT_BUILDER_LAUNCHES_ALLOCATIONS_H

#include "model/model.h"

void allocations_add(struct model *model, const struct event *event);

/* The free, with its size and kind of memory if the allocation was seen. */
struct operation allocations_remove(struct model *model, const struct event *event);

#endif
