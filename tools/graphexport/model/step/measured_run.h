/* Finds a step whose work was measured, past those that sampling, a loss or a kill left without
 * times. */
#ifndef GRAPHEXPORT_MODEL_STEP_MEASURED_RUN_H
#define GRAPHEXPORT_MODEL_STEP_MEASURED_RUN_H

#include "model/step/step.h"
#include "model/step/step_run.h"

/* Lowers a `*before_id` of INT64_MAX past the steps at the end of an incomplete trace, whose times
 * never came. */
bool untimed_tail_skip(const struct step *step, int64_t *before_id, struct error *err);

/* As step_run_load(), but it prefers a step that has the time of all its work, node by node. */
bool step_run_load_measured(struct step_run *run, const struct step *step, int64_t before_id,
                            struct error *err);

#endif
