/* Which of a trace's steps stands for them all. */
#ifndef GRAPHEXPORT_MODEL_STEP_TYPICAL_RUN_H
#define GRAPHEXPORT_MODEL_STEP_TYPICAL_RUN_H

#include "model/step/step_run.h"

/* Loads, of the last few steps, the one with the median elapsed time, and says of how many. In a
 * sampled trace they are steps whose replays have their nodes' times. The caller frees the run,
 * which is not `found` if there is no step. */
bool typical_run_load(struct step_run *run, size_t *run_count, const struct step *step,
                      struct error *err);

/* The first start and the last end of the run's work; both UNKNOWN if none has a start. */
struct time_span {
    int64_t start_ns, end_ns;
};

struct time_span step_run_span(const struct step_run *run);

#endif
