/* What makes a run's timings untrustworthy, or wastes its time. docs/commands/check.md gives
 * the rule behind each kind. */
#ifndef GRAPHEXPORT_ANALYSIS_CHECK_FINDINGS_H
#define GRAPHEXPORT_ANALYSIS_CHECK_FINDINGS_H

#include "model/step/step.h"

/* In the order of a report: first what makes figures wrong, then what makes them slow. */
enum finding_kind {
    FINDING_IMPOSSIBLE_TIMES,
    FINDING_FAILED_CAPTURE,
    FINDING_NOT_REPLAYED,
    FINDING_LOST_RECORDS,
    FINDING_UNBALANCED_SCOPES,
    FINDING_NEVER_LAUNCHED,
    FINDING_REBUILT_GRAPH,
    FINDING_HOST_ROUND_TRIP,
    FINDING_HOST_SYNC,
    FINDING_PAGEABLE_COPY,
    FINDING_CAST_ROUND_TRIP,
    FINDING_CAST_HEAVY,
    FINDING_KIND_COUNT,
};

/* What a finding's amounts are counted over. */
enum finding_period {
    PERIOD_RUN,
    PERIOD_STEP,
    PERIOD_REPLAY, /* of a graph that is not part of the step */
};

/* Its text needs escaping. The same thing in many layers is one finding, with summed amounts. */
struct finding {
    enum finding_kind kind;
    const char *scope; /* a path, with a star for many layers; "" at the top; NULL if it has none */
    const char *layers;    /* "0-15" if it stands for many; else NULL */
    const char *detail;    /* the CUDA error, the dtypes, the direction, ...; may be NULL */
    bool is_of_size_limit; /* a loss that leaves the aggregates whole */
    const char *problem, *cost, *remedy; /* a line each, which says all of the rest */

    enum finding_period period;
    double count;
    double gpu_ns, host_ns, bytes; /* NAN if unknown or beside the point */
    enum timing timing;            /* of gpu_ns */

    const struct graph *graph; /* the first that it is about; may be NULL */
    const struct node **nodes; /* where it shows; may be none */
    size_t node_count;
};

/* Zeroed, it asks for the usual checks. */
struct check_options {
    const char **required_globs; /* work that must be replayed */
    size_t required_count;
    bool ignored[FINDING_KIND_COUNT];
};

struct findings {
    const struct step *step;
    struct finding *items; /* by kind, then by falling cost */
    size_t count;
    const char **required_globs;
    size_t required_count;

    /* The whole run's GPU work. Times are measured ones, and UNKNOWN if there are none. */
    int64_t eager_runs, eager_ns, replays, replayed_ns;
    struct arena arena;
};

/* Borrows the step and the globs. NULL on failure, as when a required glob matches nothing. */
struct findings *findings_create(const struct step *step, const struct check_options *options,
                                 struct error *err);

/* Takes NULL. */
void findings_free(struct findings *findings);

/* "failed_capture", "host_sync", ... */
const char *finding_code(enum finding_kind kind);

/* The finding that a diagnostic gives; FINDING_KIND_COUNT if it gives none. */
enum finding_kind diagnostic_finding_kind(const struct diagnostic *diagnostic);

#endif
