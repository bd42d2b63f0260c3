/* What a mean step holds: one call tree of its work, and its idle time by cause.
 *
 * Each busy nanosecond of a device is charged once. Work that starts before its predecessor has
 * ended, as a programmatic launch may, is charged from that end, and concurrent work shares the
 * overlap equally. */
#ifndef GRAPHEXPORT_MODEL_STEP_PROFILE_TYPES_H
#define GRAPHEXPORT_MODEL_STEP_PROFILE_TYPES_H

#include "model/step/call_sites.h"
#include "model/step/idle.h"
#include "model/step/scope_roles.h"
#include "trace/timing.h"

/* A node in one calling context: launch scopes, a graph_launch, capture scopes, work. A node of a
 * CUDA graph has one call for each graph_launch that replays it. Amounts are of a mean step. */
struct call {
    const struct node *node;
    const struct call *parent, *first_child, *next_sibling; /* in the order of their nodes' ids */
    const struct call *launch; /* the graph_launch that it lies under, else NULL */
    enum timing timing;        /* of the time in and under it */
    size_t launch_index;       /* of eager work or a graph_launch: from 1, in its step */

    double runs;        /* NAN if unknown, as in a conditional of an unmeasured replay */
    double self_ns;     /* charged to work, or to a replay that was timed as a whole; else NAN */
    double total_ns;    /* self_ns and that of all calls under it; NAN if none was measured */
    double duration_ns; /* like total_ns, but summing own durations, which may overlap */
    double exposed_ns;  /* of a collective, as in struct collective; else NAN */
    double host_ns;     /* of an eager scope or a host call; else NAN */
    double bytes;       /* copied, set, allocated or freed; else NAN */
    double self_deviation_ns; /* of self_ns from step to step; NAN if unknown */

    /* Of a kernel. An operator's figures are shared among its kernels by their durations, so each
     * has the operator's rate. A collective's bytes are its message, not traffic to memory. */
    const struct operator_call *operator_call; /* in the last step that was read; may be NULL */
    bool operator_varies;                      /* among the steps that were read */
    bool are_figures_sampled;                  /* it varies, and only some runs were observed */
    double flops, least_bytes;                 /* NAN if unknown */
};

/* The runs of a collective that have one size. Amounts are of a mean step. */
struct collective {
    const struct call *call;
    int64_t bytes; /* of its message; may be UNKNOWN */
    double runs, duration_ns;
    double
        exposed_ns; /* in which its device ran no kernel but collectives, which share that time */
    double fastest_ns; /* of one run */
};

/* Borrows the steps. Amounts are of a mean step, and NAN if unknown. */
struct step_profile {
    const struct steps *steps;
    const struct step_kind *kind;
    size_t step_count; /* that wall_ns is the mean of */
    size_t read_count; /* of those, the ones that were read: see step_sample.h */

    /* wall_ns = busy_ns + the sum of `idle`, on the busiest device, in whole nanoseconds. Work that
     * the program only reported counts as busy if there is no other, and may exceed wall_ns. */
    double wall_ns, busy_ns;
    int64_t device;
    struct idle_time *idle; /* largest first; none if has_untimed_work */
    size_t idle_count;

    double *device_busy_ns; /* in the order of trace.devices */
    double charged_ns;      /* that of all self_ns: their sum, unless an estimate exceeds wall_ns */
    double duration_ns;     /* the sum of the work's own durations */
    double stalled_ns;      /* of charged_ns: see stalls.h */
    double kernels, copies, replays, syncs;
    enum timing timing;

    /* The host's side of the step: in syncs, and in or between calls that follow each other
     * closely.
     */
    double blocked_ns, launching_ns;

    bool is_estimated;       /* times are scaled up from the replays that were measured */
    bool is_idle_estimated;  /* the causes are, for that reason or one of the next three */
    bool lacks_launch_times; /* as format 1 does */
    bool has_whole_replays;  /* timed as a whole, so that the gaps in them count as busy */
    bool has_untimed_work;   /* some work was never measured, so times are too low */

    struct call *calls; /* each after its parent; the roots are calls[0] and its siblings */
    size_t call_count;
    const struct roofline *rooflines; /* by call index; NULL if the trace has no source of one */

    struct collective *collectives; /* in the order of their calls */
    size_t collective_count;
    double exposed_ns; /* their sum; NAN if one was not measured on its own */

    enum scope_role *roles;          /* by node index */
    const struct source_line *lines; /* likewise */
    struct arena arena;
};

#endif
