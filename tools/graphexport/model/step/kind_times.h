/* The figures of each kind of step. */
#ifndef GRAPHEXPORT_MODEL_STEP_KIND_TIMES_H
#define GRAPHEXPORT_MODEL_STEP_KIND_TIMES_H

#include "model/step/step_types.h"

/* Sets each span's share_ns, and says whether the steps run side by side. The first then gets all
 * of the wall time and the others little or none, so only the mean of such times is true. Each
 * moment is then shared equally among the steps that are in flight, which keeps the sum. */
bool steps_share_time(struct steps *steps);

/* Sets all of each kind from `steady` on, by the spans' kinds and states. */
void kinds_measure(struct steps *steps);

/* The step of that rank by share_ns, from 0; unknown times come first. Reorders `spans`, so that
 * none before that rank is longer, and none after it shorter. Takes linear time. */
const struct step_span *spans_select(const struct step_span **spans, size_t count, size_t rank);

/* Of share_ns; NAN if one is unknown. */
double spans_mean_ns(const struct step_span *const *spans, size_t count);

#endif
