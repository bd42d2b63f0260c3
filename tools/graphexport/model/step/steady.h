/* Which steps count: tells warm-up and pauses from steady steps, and measures the kinds. */
#ifndef GRAPHEXPORT_MODEL_STEP_STEADY_H
#define GRAPHEXPORT_MODEL_STEP_STEADY_H

#include "model/step/kinds.h"

/* Sets the spans' states and kinds, and fills steps.kinds, one for each cluster. */
void kinds_create(struct steps *steps, const struct events *events, const struct clusters *clusters,
                  enum step_source source);

#endif
