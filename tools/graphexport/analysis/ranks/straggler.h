/* The rank that delays a job, and the scopes and kernels in which it takes longer than the
 * others. */
#ifndef GRAPHEXPORT_ANALYSIS_RANKS_STRAGGLER_H
#define GRAPHEXPORT_ANALYSIS_RANKS_STRAGGLER_H

#include "analysis/ranks/job.h"

enum {
    MAX_EXCESS_TIMES = 5
};

enum verdict {
    VERDICT_STRAGGLER,
    VERDICT_BALANCED,           /* no rank is behind by more than the threshold */
    VERDICT_TOO_FEW,            /* fewer than two ranks have times to compare */
    VERDICT_HIDDEN_COLLECTIVES, /* a rank's waiting cannot be told from its work */
};

struct excess_time {
    const char *name;
    int64_t ns, others_ns; /* the straggler's time, and the median of the others' */
};

/* The largest first. */
struct excess_times {
    struct excess_time items[MAX_EXCESS_TIMES];
    size_t count;
};

/* Borrows the job. */
struct straggler {
    enum verdict verdict;
    double threshold; /* as a part of `step_ns` */
    int64_t step_ns;  /* the ranks' median wall time, or failing that GPU or host time */

    /* The rest is set for VERDICT_STRAGGLER only. */
    const struct rank *rank;
    enum measure evidence; /* by which it stands out most */
    int64_t lag_ns;        /* by how much, against the median of the others */
    bool is_slow_on_gpu;   /* its GPU work explains most of the lag; else it is late on the host */
    const char *warning;   /* why it may only seem to be behind, or NULL */
    struct excess_times scopes;      /* each without its inner scopes */
    struct excess_times kernels;     /* only if it is slow on the GPU */
    const struct rank **also_behind; /* by the same evidence and threshold; in order */
    size_t also_behind_count;
    struct arena arena;
};

struct straggler straggler_find(const struct job *job, double threshold);
void straggler_free(struct straggler *straggler);

#endif
