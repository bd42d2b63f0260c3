/* When to take a host stack, for --stacks. Unwinding is slow, so each thread keeps count of its
 * ranges and its work as the builder will, and takes a stack only where a node may be new. */
#ifndef AGENT_HOSTSTACK_STACKS_H
#define AGENT_HOSTSTACK_STACKS_H

#include "queue/queue.h"

/* A queue_observer. It may queue an EVENT_STACK after the event, whose time thus excludes
 * unwinding. */
void stacks_follow(const struct event *event, struct tail_part name);

#endif
