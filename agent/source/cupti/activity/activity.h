/* Registers our activity buffers with CUPTI, and flushes them. */
#ifndef AGENT_SOURCE_CUPTI_ACTIVITY_ACTIVITY_H
#define AGENT_SOURCE_CUPTI_ACTIVITY_ACTIVITY_H

#include "source/cupti/library.h"

CUptiResult activity_start(void);

/* See struct tracer_ops. */
bool activity_collect(int64_t timeout_ns);
void activity_finish(void);

#endif
