/* When to take a host stack, for --stacks. Unwinding is slow, so each thread keeps count of its
 * ranges and its work as the builder will, and takes a stack only where a node may be new. */
#ifndef AGENT_HOSTSTACK_STACKS_H
#define AGENT_HOSTSTACK_STACKS_H

#include "queue/queue.h"

/* A queue_observer. It may queue an EVENT_STACK after the event, whose time thus excludes
 * unwinding. */
void stacks_follow(const struct event *event, struct tail_part name);

/* The `site` for the event of a call that the thread is making, or 0. They keep errno.
 *
 * Equal work from two lines is one node unless a site tells it apart, and would have the first
 * line's stack. So each host call and replay has a site, and so has eager work that Python
 * launches. Other eager work has none: hashing a native stack costs more than a launch. */
uint16_t stacks_site_of_call(void);
uint16_t stacks_site_of_work(void);

#endif
