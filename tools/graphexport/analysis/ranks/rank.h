/* What is kept of one process of a job once its trace is closed. */
#ifndef GRAPHEXPORT_ANALYSIS_RANKS_RANK_H
#define GRAPHEXPORT_ANALYSIS_RANKS_RANK_H

#include "analysis/communication.h"
#include "trace/timing.h"

#include <stdbool.h>

/* A collective lasts until the last rank has joined it, so its time is kept apart from work. */
enum measure {
    MEASURE_WORK,            /* GPU time outside collectives */
    MEASURE_COLLECTIVE,      /* GPU time in collectives */
    MEASURE_EXPOSED,         /* the part of that in which no compute ran */
    MEASURE_HOST,            /* how long the scope was open */
    MEASURE_HOST_COLLECTIVE, /* the part of that in scopes of the category Communication */
    MEASURE_HOST_BUSY,       /* the part in neither those nor a synchronisation */
    MEASURE_OWN_WORK,        /* MEASURE_WORK, without inner scopes */
    MEASURE_OWN_HOST_BUSY,   /* MEASURE_HOST_BUSY, likewise */
    MEASURE_COUNT,
};

/* Of a mean step; NAN where nothing was measured. */
struct times {
    double ns[MEASURE_COUNT];
};

/* How a trace was made; see analysis/ranks/comparability.h. */
struct recording {
    const char *mode;
    const char *loss; /* the code of a diagnostic by which work or times are missing, or NULL */
    unsigned notes;
    bool is_complete;
    bool has_untimed_work; /* in the step, with no run to estimate it from */
    bool is_stalled;       /* see step_profile_is_stalled() */
};

struct rank {
    const char *path;  /* of the trace */
    int64_t number;    /* UNKNOWN if no launcher gave it one */
    const char *host;  /* may be NULL */
    const char *label; /* "rank 3", or the path if that would not tell it apart */
    size_t order;      /* by number, then by path */

    /* A description that is equal for ranks with the same step; NULL if the request matches
     * nothing. */
    const char *step;
    int64_t step_count, left_out_count; /* steady steps, and the others of their kind */
    double wall_ns, busy_ns;
    bool is_compared; /* it has the job's step */
    struct times times;
    struct communication communication;
    enum timing timing;
    bool estimated;         /* some times are scaled up from a sample */
    bool hides_collectives; /* some lie in replays that were timed only as a whole */

    uint64_t fingerprint; /* see analysis/ranks/graph_signature.h */
    struct caveats caveats;
    struct recording recording;
};

#endif
