/* What the slowest steps of a kind had that its usual steps lacked. */
#ifndef GRAPHEXPORT_ANALYSIS_SLOW_STEPS_H
#define GRAPHEXPORT_ANALYSIS_SLOW_STEPS_H

#include "model/step/profile.h"

enum {
    MAX_EXCESSES = 3
};

/* More idle time of one cause, or more time in one kernel or copy, in a mean slow step. */
struct excess {
    double ns;
    const struct node *work; /* one of that name; NULL for idle time */
    double runs;             /* how many more of it there are */
    struct idle_time idle;   /* of the cause's places, the one that grew most */
};

/* Borrows the trace. */
struct slow_steps {
    size_t count; /* 0 if no step is much slower than the median */
    double wall_ns;
    struct excess excesses[MAX_EXCESSES]; /* largest first; small ones are left out */
    size_t excess_count;          /* 0 if steps run side by side, as then none holds just its own */
    struct step_profile *profile; /* holds the names of files */
};

/* Whether a steady step lies from its kind's 95th percentile on, and takes a quarter more than the
 * median. */
bool step_is_slow(const struct step_span *span);

/* The usual steps lie just below the median. Call slow_steps_free() also after a failure. */
bool slow_steps_find(struct slow_steps *slow, const struct steps *steps,
                     const struct step_kind *kind, struct error *err);

void slow_steps_free(struct slow_steps *slow);

#endif
