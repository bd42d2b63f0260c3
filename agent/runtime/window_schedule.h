/* When --mode window records, and when it wants the tracer attached. It only keeps time.
 *
 * The tracer stays attached from the start until the program has settled. After that a window opens
 * once a period, and on request.
 *
 * CUPTI loses memory each time that it comes back. So it may do that only so often, and to make
 * those times last, each return after the first `steady_count` lengthens the period. */
#ifndef AGENT_RUNTIME_WINDOW_SCHEDULE_H
#define AGENT_RUNTIME_WINDOW_SCHEDULE_H

#include "base/clock.h"

#include <stdbool.h>

#define SETTLING_NS (1500 * MILLISECOND_NS)

/* What a tracer has seen so far. */
struct program_progress {
    uint64_t structure_count; /* rises with new code and further graphs */
    bool has_graphs;
    bool has_launched; /* a kernel, since it was last asked */
};

struct window_schedule {
    int64_t length_ns, period_ns, first_period_ns;
    uint64_t steady_count; /* returns left until the period grows */
    bool is_paused, has_settled, is_open;
    int64_t opened_ns; /* of the latest window, or when the program settled */

    /* Until it has settled. */
    uint64_t structure_count;
    int64_t quiet_ns, looked_ns;
};

struct window_schedule window_schedule_new(int64_t length_ns, int64_t period_ns,
                                           uint64_t steady_count, bool is_paused, int64_t now_ns);

/* The program has settled once it has gone on for SETTLING_NS with no new structure. Before its
 * first graph, only time with launches counts: it may be loading or compiling. */
void window_schedule_observe(struct window_schedule *schedule, struct program_progress progress,
                             int64_t now_ns);

/* Opens or closes a window that is due. */
void window_schedule_advance(struct window_schedule *schedule, int64_t now_ns);

/* The open window starts now, or is skipped as the tracer cannot come back for it. */
void window_schedule_note_return(struct window_schedule *schedule, bool can_return, int64_t now_ns);

/* The tracer has come back. */
void window_schedule_count_return(struct window_schedule *schedule);

/* The tracer will not leave again. */
void window_schedule_restore_period(struct window_schedule *schedule);

/* Pauses, or resumes with a window that opens now. */
void window_schedule_switch(struct window_schedule *schedule, bool is_on, int64_t now_ns);

/* When window_schedule_advance() has work next; INT64_MAX if never. */
int64_t window_schedule_due_ns(const struct window_schedule *schedule);

static inline bool window_schedule_needs_tracer(const struct window_schedule *schedule)
{
    return schedule->is_open || !schedule->has_settled;
}

#endif
