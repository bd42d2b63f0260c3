/* Which steps count: tells warm-up from steady steps, and measures the kinds. */
#ifndef GRAPHEXPORT_MODEL_STEP_FIND_STEADY_H
#define GRAPHEXPORT_MODEL_STEP_FIND_STEADY_H

#include "model/step/find/kinds.h"

/* Sets the spans' states and kinds, and fills steps.kinds, one for each cluster. With
 * `keeps_early_kinds`, no kind is warm-up as a whole. */
void kinds_create(struct steps *steps, const struct events *events, const struct turns *turns,
                  const struct clusters *clusters, bool keeps_early_kinds);

#endif
