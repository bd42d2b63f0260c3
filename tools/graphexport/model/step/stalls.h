/* The time that a step's kernels lose to stalls, as to another process's time slices. A trace does
 * not show those, but they make a short kernel last milliseconds, and another one in each step. */
#ifndef GRAPHEXPORT_MODEL_STEP_STALLS_H
#define GRAPHEXPORT_MODEL_STEP_STALLS_H

#include "model/step/busy.h"

/* Starts from stall_sums_make(). */
struct stall_sums {
    struct kernel_runs *kernels; /* by node index */
    struct long_run *long_runs;
    struct judged_step *steps;
    size_t long_run_count, long_run_capacity, step_count, step_capacity;
};

struct stall_sums stall_sums_make(const struct trace *trace);

/* Adds one step, after busy_charge(). One that holds an estimate is passed over. */
void stall_sums_add(struct stall_sums *sums, const struct busy *busy, double weight);

/* Of a mean step, and 0 if the long runs may be the program's own. It is a lower bound: a stall in
 * a gap, or in a long kernel, is not seen. Call it once, after the last step. */
double stalled_ns_of(struct stall_sums *sums);

void stall_sums_free(struct stall_sums *sums);

#endif
