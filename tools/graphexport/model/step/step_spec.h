/* A step as plain data. step_choice.h sets its kind, graph and scopes; the code that
 * finds its rows reads only that; step.h then measures the rest. */
#ifndef GRAPHEXPORT_MODEL_STEP_STEP_SPEC_H
#define GRAPHEXPORT_MODEL_STEP_STEP_SPEC_H

#include "trace/timing.h"

enum step_definition {
    STEP_NONE,   /* nothing repeats: the whole run is the one step, so figures are totals */
    STEP_SCOPE,  /* one run of a scope of graph 0, with the replays launched in it */
    STEP_REPLAY, /* one replay of a CUDA graph */
};

/* What became of a step in which the trace ends. */
enum step_ending {
    ENDING_FINISHED,         /* there is none */
    ENDING_LEFT_OUT,         /* of the count and the means */
    ENDING_MAYBE_UNFINISHED, /* it is the only one, or too large to take out */
};

/* Borrows the trace. */
struct step {
    const struct trace *trace;
    enum step_definition kind;
    int64_t count;         /* of steps, at least 1; a run that only captured a graph is none */
    char *description;     /* "one run of 'replay/step'", "one replay of graph 1 'decode'" or "the
                            * whole run"; needs escaping */
    enum timing timing;    /* of the GPU work in it */
    int64_t gpu_ns;        /* summed GPU time of a mean step; UNKNOWN if none was measured */
    bool estimated;        /* some of that is scaled up from a sample */
    bool has_untimed_work; /* some of its work was never measured, so that is too low */
    enum step_ending ending;

    const struct graph *graph; /* of STEP_REPLAY, else NULL */
    const struct node *scope;  /* of STEP_SCOPE, else NULL */

    /* `scope` and, if the program has no range around its whole step, the siblings that alternate
     * with it, such as forward, backward and optimizer. In id order. */
    const struct node **scopes;
    size_t scope_count;

    /* The other scopes that could have been the step, such as eager/step beside replay/step, best
     * first. Each one's inner_path, as a glob, chooses it. */
    const struct node **others;
    size_t other_count;

    struct step_weight *weights; /* by node index; read through the functions below */
};

#endif
