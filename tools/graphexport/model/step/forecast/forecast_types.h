/* What a forecast holds, as data. forecast.h makes and solves it. */
#ifndef GRAPHEXPORT_MODEL_STEP_FORECAST_FORECAST_TYPES_H
#define GRAPHEXPORT_MODEL_STEP_FORECAST_FORECAST_TYPES_H

#include "model/step/profile_types.h"

#define NO_INDEX SIZE_MAX

/* The value of a delay that no longer holds anything back. */
#define DELAY_DROPPED (-INFINITY)

/* In all that follows, `weight` is the part of a mean step that the thing's own step stands for,
 * and a member named `..._delay` is an index in forecast.measured_ns. */

/* One run of a kernel, copy or memset, or a replay that was timed as a whole. */
struct timed_work {
    const struct node *node;
    const struct node *launch; /* the graph_launch that replays it, else NULL */
    double weight, duration_ns;
    size_t run_delay, gap_delay; /* its busy time, and the gap after its dependencies */
    size_t latency_delay; /* from its launch to its start; NO_INDEX if it has no place in time */
    bool awaited_launch;  /* rather than its dependencies */
    size_t previous;      /* the work that it waited for last, or NO_INDEX */
    size_t stretch;       /* that ends with its launch; NO_INDEX in a replay */
    bool runs_alone;      /* no other work ran on its device meanwhile */

    /* Work that it does not depend on, but started only after; else both are NO_INDEX. */
    size_t occupant, occupant_delay;
};

/* The host's time from one launch or sync to the next. */
struct host_stretch {
    size_t first_part, part_count;
    double weight;
    double ns;                /* without the tracer's */
    bool is_long;             /* too long to be the cost of a launch */
    bool is_between_launches; /* and not next to a sync, or to an end of the step */
    bool feeds_input; /* it is long and ends with a batch's upload, and no range marks a loader */
};

/* What the host did in a part of a stretch, whether the device was idle or not. */
struct host_part {
    struct idle_time time;
    size_t stretch, delay;
};

struct host_wait {
    const struct node *node; /* the sync or the blocking copy; NULL if it is inferred */
    double weight, duration_ns;
    bool is_midway; /* it is not inferred, and lies between the launches of its step */
    size_t call_delay, wait_delay;
};

/* Its arrays hold a sample of one kind's steps, one step after another. Borrows the profile. */
struct forecast {
    const struct step_profile *profile;
    const char *obstacle; /* why it holds no step, and predicts nothing; else NULL */

    struct timed_work *work;
    struct host_stretch *stretches;
    struct host_part *parts;
    struct host_wait *waits;
    double *measured_ns; /* by delay; 0 for the tracer's, so that savings are an untraced run's */
    size_t work_count, stretch_count, part_count, wait_count, delay_count;

    double wall_ns;         /* that the measured delays give */
    double tracer_ns;       /* by which the steps took longer than that */
    double launches;        /* eager ones and replays, in a mean step */
    double launch_ns;       /* the median stretch between two launches; 0 if there is none */
    bool has_inferred_wait; /* the host seems to wait for the device without a CUDA call */

    /* The rest is private to this folder. */
    struct forecast_step *steps;
    struct delay *delays;
    size_t step_count, most_moments;
    double dropped_weight, dropped_ns; /* of the steps that the delays do not account for */
    size_t work_capacity, stretch_capacity, part_capacity, wait_capacity, delay_capacity,
        measured_capacity;
};

#endif
