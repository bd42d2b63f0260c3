/* Gives turns their ids and their wall time. */
#ifndef GRAPHEXPORT_MODEL_STEP_FIND_SPANS_H
#define GRAPHEXPORT_MODEL_STEP_FIND_SPANS_H

#include "model/step/find/events.h"

/* Fills steps.spans, one for each turn, and marks those that the trace holds only a part of. */
bool spans_create(struct steps *steps, const struct events *events, const struct turns *turns,
                  enum step_source source, struct error *err);

#endif
