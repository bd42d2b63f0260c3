/* The figures of each kind of step. */
#ifndef GRAPHEXPORT_MODEL_STEP_KIND_TIMES_H
#define GRAPHEXPORT_MODEL_STEP_KIND_TIMES_H

#include "model/step/step_types.h"

/* Sets all of each kind from `steady` on, by the spans' kinds and states. */
void kinds_measure(struct steps *steps);

/* The step of that rank by wall time, from 0; unknown times come first. Reorders `spans`, so that
 * none before that rank is longer, and none after it shorter. Takes linear time. */
const struct step_span *spans_select(const struct step_span **spans, size_t count, size_t rank);

#endif
