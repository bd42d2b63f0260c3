#ifndef AGENT_MODEL_TRACE_START_H
#define AGENT_MODEL_TRACE_START_H

#include <stdbool.h>
#include <stdint.h>

/* The agent's state when the trace began. */
struct trace_start {
    int64_t start_ns, start_unix_ns; /* one moment, on the events' clock and on the calendar */
    bool is_recording;
    bool starts_paused;     /* GRAPHAGENT_PAUSED is in effect */
    bool awaits_control;    /* the file must exist while it is still empty */
    bool has_nvtx_variable; /* so no range can have been missed */
};

#endif
