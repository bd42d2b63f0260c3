/* Takes the calling thread's stack. */
#ifndef AGENT_HOSTSTACK_UNWIND_H
#define AGENT_HOSTSTACK_UNWIND_H

/* Queues an EVENT_STACK with the thread's Python frames if it has any, or else its native frames
 * outside the agent. Keeps errno. */
void unwind_and_push(void);

#endif
