/* Where a trace's time goes, at a cost that does not grow with the run. */
#ifndef GRAPHEXPORT_ANALYSIS_SUMMARY_H
#define GRAPHEXPORT_ANALYSIS_SUMMARY_H

#include "model/step/selected_part.h"
#include "model/step/step.h"
#include "trace/selection.h"

enum breakdown_kind {
    BY_CATEGORY, /* work, by its scopes' category; empty if no work has one */
    BY_OP,       /* work, by its operation */
    BY_LAYER,    /* layers of one name */
    BY_BRICK,    /* bricks of one brick_name(), in any layer; nested ones overlap */
    BY_SCOPE,    /* other scopes of one name, inside the step; nested ones overlap */
    BY_KERNEL,   /* kernels of one function, and copies of one direction */
    BREAKDOWN_COUNT,
};

/* Amounts are of a mean step, and NAN if unknown. Eager and replayed work never share a row, except
 * in a scope that holds both. */
struct breakdown_row {
    const char *name, *short_name;
    enum timing timing;
    double gpu_ns, share, runs;
    double elements_per_s, bytes_per_s; /* over the GPU time of the nodes that have an amount */
    const struct node *heaviest;        /* of its nodes, the one with most time */
    size_t node_count;
};

struct breakdown {
    struct breakdown_row *rows; /* by falling time */
    size_t row_count;
};

/* Borrows the step, and so the trace. */
struct summary {
    const struct step *step;
    const struct selection *selection;
    struct selected_part *replays; /* by graph index */
    bool *has_whole_graph;         /* likewise */
    int64_t *fastest_replay_ns;    /* likewise; UNKNOWN if no replay was measured */

    /* Of the whole trace, and UNKNOWN if nothing was measured. The first three are summed over the
     * devices: from a device's first start to its last end, it is either busy or idle. Idle time is
     * unknown if some work was not measured. */
    int64_t span_ns, busy_ns, idle_ns;
    int64_t summed_ns, eager_ns, replayed_ns, unknown_timing_ns;

    /* Of what is selected in a mean step; NAN if unknown. */
    double step_gpu_ns, step_host_ns, step_kernels, step_copies, step_replays, step_syncs;
    bool step_has_uncounted; /* work in a conditional whose runs are unknown is not in those */
    bool step_has_overflow;  /* nor is the work in (overflow) nodes */
    bool step_is_prorated;   /* only some of a graph's replays are selected */
    bool host_has_captures;  /* step_host_ns is also of runs that only captured */
    /* A graph_launch of the step whose slow replays, as on a shared GPU, put noise into every
     * mean; NULL if there is none. */
    const struct node *unsteady_launch;

    struct breakdown by[BREAKDOWN_COUNT];
};

/* Borrows the selection too. */
struct summary *summary_create(const struct step *step, const struct selection *selection);

/* Takes NULL. */
void summary_free(struct summary *summary);

/* Whether it is a CUDA graph, or a failed capture, and selected or replayed in a selected scope. */
bool summary_has_graph(const struct summary *summary, const struct graph *graph);

#endif
