/* Registers our activity buffers with CUPTI, and flushes them. */
#ifndef AGENT_SOURCE_CUPTI_ACTIVITY_ACTIVITY_H
#define AGENT_SOURCE_CUPTI_ACTIVITY_ACTIVITY_H

#include "source/cupti/library.h"

CUptiResult activity_start(void);

/* CUpti_StateData, which older headers lack. */
struct cupti_notice {
    CUptiResult result;
    const char *message;
};

/* CUPTI finalizes itself after this callback. */
void activity_note_fatal_error(const struct cupti_notice *notice);

/* For a replay that may give records which take no place in a buffer at its launch. */
void activity_expect_late_records(void);

/* Whether we no longer use CUPTI, as another client or a fatal error has ended that. */
bool activity_has_stopped(void);

/* See struct tracer_ops. Each tells the builder how far the records are complete. */
bool activity_collect(int64_t timeout_ns);
void activity_finish(void);

/* A forced flush that queues only the records of finished work. */
void activity_salvage(void);

#endif
