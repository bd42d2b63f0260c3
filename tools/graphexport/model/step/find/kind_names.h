/* Names the kinds of step, after their range, or else the scope or the graphs of their work. */
#ifndef GRAPHEXPORT_MODEL_STEP_FIND_KIND_NAMES_H
#define GRAPHEXPORT_MODEL_STEP_FIND_KIND_NAMES_H

#include "model/step/find/kinds.h"

/* `clusters` has each kind's, and the spans have their kinds. */
void kinds_name(struct steps *steps, const struct events *events, const struct turns *turns,
                const struct cluster *const *clusters);

#endif
