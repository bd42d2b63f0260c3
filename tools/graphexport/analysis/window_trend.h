/* How one kind of step moved from window to window, in a trace of --mode window. */
#ifndef GRAPHEXPORT_ANALYSIS_WINDOW_TREND_H
#define GRAPHEXPORT_ANALYSIS_WINDOW_TREND_H

#include "model/step/busy.h"

/* The times are UNKNOWN if it has no steady step of the kind with a wall time. */
struct window_steps {
    const struct window *window;
    size_t count;
    int64_t wall_ns, median_wall_ns, max_wall_ns; /* as in struct step_kind */

    /* Of the median step, unless steps run side by side. Of many windows, only some are read. */
    struct step_times median;
};

/* Starts zeroed; the owner frees `items`. */
struct window_trend {
    struct window_steps *items; /* one for each of the trace's windows */
    size_t count;
    size_t with_steps_count;
    const struct window_steps *first, *last, *slowest; /* of those with steps; else NULL */
    int64_t longest_stall_ns;                          /* UNKNOWN if the agent never let go */
};

bool window_trend_find(struct window_trend *trend, const struct steps *steps,
                       const struct step_kind *kind, struct error *err);

#endif
