/* The buffers in which CUPTI delivers its records. */
#ifndef AGENT_SOURCE_CUPTI_ACTIVITY_ACTIVITY_H
#define AGENT_SOURCE_CUPTI_ACTIVITY_ACTIVITY_H

#include "source/cupti/library.h"

CUptiResult activity_start(void);

/* As struct source asks. */
bool activity_collect(int64_t timeout_ns);
void activity_finish(void);

#endif
