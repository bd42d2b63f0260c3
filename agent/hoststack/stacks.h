/* When to take a host stack, for --stacks. Unwinding is slow, so each thread keeps count of its
 * ranges and its work as the builder will, and takes a stack only where a node may be new. */
#ifndef AGENT_HOSTSTACK_STACKS_H
#define AGENT_HOSTSTACK_STACKS_H

#include "queue/queue.h"

/* Takes each event once this thread has queued it, with the first piece of its tail, and may queue
 * an EVENT_STACK behind it. The event's own time is thus free of the unwinding. */
void stacks_follow(const struct event *event, struct tail_part name);

#endif
