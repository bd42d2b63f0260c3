/* Takes the calling thread's stack. */
#ifndef AGENT_HOSTSTACK_UNWIND_H
#define AGENT_HOSTSTACK_UNWIND_H

#include <stdbool.h>
#include <stdint.h>

/* Queues an EVENT_STACK with the thread's Python frames if it has any, or else its native frames
 * outside the agent. False if the event was lost. Keeps errno. */
bool unwind_and_push(uint16_t site);

/* A hash of the native return addresses. Keeps errno. */
uint64_t unwind_hash(void);

#endif
