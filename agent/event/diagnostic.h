/* Everything that the agent may have to admit in a trace. */
#ifndef AGENT_EVENT_DIAGNOSTIC_H
#define AGENT_EVENT_DIAGNOSTIC_H

#include <stdbool.h>

enum diagnostic {
    DIAGNOSTIC_WORK_UNPLACED,
    DIAGNOSTIC_WORK_UNTIMED,
    DIAGNOSTIC_RECORDS_LOST,
    DIAGNOSTIC_EVENTS_LOST,
    DIAGNOSTIC_GRAPH_UNKNOWN,
    DIAGNOSTIC_NODE_MISMATCH,
    DIAGNOSTIC_CUPTI_UNAVAILABLE,
    DIAGNOSTIC_CUPTI_BUSY,
    DIAGNOSTIC_CUPTI_ERROR,
    DIAGNOSTIC_RUNS_DROPPED,
    DIAGNOSTIC_NODES_FOLDED,
    DIAGNOSTIC_SCOPES_TOO_DEEP,
    DIAGNOSTIC_OUT_OF_MEMORY,
    DIAGNOSTIC_STRAY_POP,
    DIAGNOSTIC_UNCLOSED_RANGE,
    DIAGNOSTIC_CAPTURE_FAILED,
    DIAGNOSTIC_BAD_SETTING,
    DIAGNOSTIC_NO_RANGES,
    DIAGNOSTIC_SAMPLED,
    DIAGNOSTIC_WHOLE_GRAPHS,
    DIAGNOSTIC_PAUSED,
    DIAGNOSTIC_LATE_START,
    DIAGNOSTIC_OLD_CUPTI,
    DIAGNOSTIC_LAUNCH_INFERRED,
    DIAGNOSTIC_OCCURRENCES_FOLDED,
    DIAGNOSTIC_NAME_TRUNCATED,
    DIAGNOSTIC_JOURNAL_FALLBACK,
    DIAGNOSTIC_BUSY_APPROXIMATE,
    DIAGNOSTIC_SAMPLING_UNAVAILABLE,
    DIAGNOSTIC_SAMPLES_LOST,
    DIAGNOSTIC_SAMPLES_UNPLACED,
    DIAGNOSTIC_STACKS_PARTIAL,
};

struct diagnostic_text {
    const char *code, *severity;
    const char *message; /* a row's subject is added after a colon */
    bool is_printed;     /* the user must not wait for a report to hear of it */
};

const struct diagnostic_text *diagnostic_text(enum diagnostic diagnostic);

/* One line on stderr. */
__attribute__((format(printf, 1, 2))) void warn_user(const char *format, ...);

#endif
