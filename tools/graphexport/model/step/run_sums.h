/* The GPU time of each run of an eager scope, summed from the work launched in it. */
#ifndef GRAPHEXPORT_MODEL_STEP_RUN_SUMS_H
#define GRAPHEXPORT_MODEL_STEP_RUN_SUMS_H

#include "model/step/step.h"

struct run_sum {
    int64_t id, parent_run_id;
    const struct node *scope;
    int64_t host_ns, gpu_ns;
    enum timing timing;
    bool is_partial; /* it never ended, or some of its work was not measured */
};

/* Starts zeroed, and takes work without effect until it is loaded. The caller frees `runs`. */
struct run_sums {
    struct run_sum *runs; /* in id order */
    size_t count;
};

bool run_sums_load(struct run_sums *sums, const struct trace *trace, struct error *err);

/* Adds work that was launched directly in this run. Its time may be UNKNOWN. */
void run_sums_add(struct run_sums *sums, int64_t run_id, enum timing timing, int64_t gpu_ns);

/* Once all work is added: makes each run's sum include the runs inside it. */
void run_sums_roll_up(struct run_sums *sums);

#endif
