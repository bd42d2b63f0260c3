/* The agent's life in a process: its start, fork and exit. */
#ifndef AGENT_RUNTIME_SESSION_H
#define AGENT_RUNTIME_SESSION_H

#include <stdbool.h>
#include <stdint.h>

/* What started the agent. The first cause decides whether it records from the start. */
enum start_cause {
    CAUSE_INJECTION,
    CAUSE_API
};

/* Idempotent. False, after a warning, if the agent cannot run. */
bool session_start(enum start_cause cause);

/* Call it after a device's tracer has started. Exit handlers run in reverse order, so our last
 * flush then comes before the tracer's own handlers. */
void session_finish_device_at_exit(void);

/* 0 once finished work is in the file, else a negative errno value. */
int session_flush(void);

/* CLOCK_REALTIME less the events' clock, at the start. */
int64_t session_realtime_offset_ns(void);

#endif
