/* Whether runs are being recorded, or recording is paused. */
#ifndef AGENT_QUEUE_RECORDING_H
#define AGENT_QUEUE_RECORDING_H

#include <stdatomic.h>
#include <stdbool.h>

extern atomic_bool recording_flag; /* only flush_thread_set_recording() stores to it */

static inline bool recording_is_on(void)
{
    return atomic_load_explicit(&recording_flag, memory_order_relaxed);
}

#endif
