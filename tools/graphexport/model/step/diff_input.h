/* One of the two runs of a comparison, reduced to what a typical step of it does. */
#ifndef GRAPHEXPORT_MODEL_STEP_DIFF_INPUT_H
#define GRAPHEXPORT_MODEL_STEP_DIFF_INPUT_H

#include "model/step/step.h"

enum side_name {
    SIDE_A,
    SIDE_B,
    SIDE_COUNT,
};

/* The median of some steps. The spread is their interquartile range, and NAN for fewer than 3. */
struct typical {
    double ns, spread_ns;
};

/* A node of the step that is not a scope. */
struct work {
    const struct node *node;
    double runs;         /* in a step */
    bool regular;        /* about as often in every step, so `runs` is whole */
    bool runs_assumed;   /* inside a conditional, none of its runs was seen */
    struct typical time; /* on the GPU, of one run */

    /* Hashes: its path below the step, what it runs, and its launch shape or size. */
    uint64_t path_hash, identity, shape;

    /* Set by pairing. */
    double unpaired_runs;
    const struct work *match; /* the first on the other side */
    size_t match_count;
};

enum step_measure {
    STEP_SUMMED,  /* the durations of a step's work */
    STEP_ELAPSED, /* from the start of its first work to the end of its last */
    STEP_MEASURE_COUNT,
};

struct diff_input {
    const struct trace *trace;
    struct step *step;

    /* A harness may capture many calls in one graph. If the step is a replay and all of its work
     * lies in a scope that ran several times, a run of that scope takes the step's place. */
    const struct node *repeated_scope;
    int64_t repeats;   /* 1 without such a scope */
    char *description; /* of what counts as a step */

    struct work *work; /* in id order */
    size_t work_count;
    struct work **by_node; /* by node index; NULL for a node that is not compared */
    int64_t warm_up_runs;  /* runs in the step's scopes that were left out */
    enum timing timing;

    struct typical times[STEP_MEASURE_COUNT];
    size_t timed_steps; /* that the medians are of; 0 if they are means */
};

/* Takes over the step. Call diff_input_free() also after a failure. */
bool diff_input_load(struct diff_input *side, struct step *step, struct error *err);

/* Takes a zeroed side too. */
void diff_input_free(struct diff_input *side);

/* Sets the times of a side and of its work. */
bool diff_input_time(struct diff_input *side, struct error *err);

/* Whether it is GPU work in a conditional whose runs the trace does not know. */
bool work_is_uncounted(const struct work *work);

/* The bytes that one run moves, sets or allocates; NAN if there are none. */
double work_bytes(const struct work *work);

#endif
