/* What the host was doing at each moment of one step. */
#ifndef GRAPHEXPORT_MODEL_STEP_HOST_TIMELINE_H
#define GRAPHEXPORT_MODEL_STEP_HOST_TIMELINE_H

#include "model/step/idle.h"
#include "model/step/step_run.h"

struct host_activity {
    int64_t start_ns, end_ns;
    enum idle_cause cause;
    const struct node *node; /* the call's, the work's or the sampled line's; else NULL */
    double density;          /* the part of its time that went to the cause */
    bool has_assumed_start;
    bool is_queued; /* a launch of unknown time, whose work had to wait for the device */

    /* Of a series of summed runs. */
    size_t first_sum, sum_count; /* among the step's */
};

/* In order of time, with no overlaps. */
struct host_track {
    struct host_activity *items;
    size_t count, capacity;
};

enum {
    /* Work that was queued follows its predecessor within this time. */
    QUEUED_GAP_NS = 2500,

    /* How long after its launch work starts on an idle device, where it may also have waited. */
    LATENCY_NS = 20 * 1000,

    HOST_SPAN_TRACKS = HOST_SPAN_TRACER + 1
};

/* Borrows the run. */
struct host_timeline {
    const struct step_run *run;
    struct host_track calls;                   /* launches and host calls */
    struct host_track spans[HOST_SPAN_TRACKS]; /* by cause; they interleave */
    struct host_track python;                  /* the sampled lines */
    struct host_track series;                  /* of summed runs, which interleave */

    /* For each sum of the step's scope runs, its share of the time in which it may have run. */
    double *sum_shares;

    /* When each launch call returned, in the order of the run's executions and of its launches.
     * UNKNOWN for work that has no time. */
    int64_t *eager_return_ns, *replay_return_ns;
    bool is_estimated; /* the trace lacks those times, as format 1 does */
};

struct host_timeline host_timeline_make(const struct step_run *run);
void host_timeline_free(struct host_timeline *timeline);

/* Whether the summed runs may have been open while `scope` was the innermost one with a row. */
static inline bool summed_runs_may_be_under(const struct summed_runs *sum, const struct node *scope)
{
    return !scope || node_is_within(sum->scope, scope);
}

/* The activity at `ns`, or NULL. Lowers `*until_ns` to when that changes. */
const struct host_activity *host_track_at(const struct host_track *track, int64_t ns,
                                          int64_t *until_ns);

/* The time from the step's first launch or host call to its last, without syncs, and without the
 * long stretches in which the host made no call. */
double host_launching_ns(const struct host_timeline *timeline);

#endif
