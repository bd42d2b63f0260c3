/* With --stacks, samples the Python line that the launching thread is on while it launches nothing.
 * That thread is never stopped or signalled, and the GIL is never taken. */
#ifndef AGENT_HOSTSTACK_PYTHON_SAMPLER_H
#define AGENT_HOSTSTACK_PYTHON_SAMPLER_H

#include "hoststack/python_layout.h"

/* At each launch. `thread_state` is NULL unless the thread runs Python of a known `layout`. */
void python_sampler_note_launch(const struct python_layout *layout, const void *thread_state);

/* For one thread of the agent's own. Queues an EVENT_PYTHON_SAMPLE if there was no launch since the
 * last call. Returns how soon to call again, which is INT64_MAX while there is nothing to watch. */
int64_t python_sampler_run(void);

void python_sampler_reset_after_fork(void);

#endif
