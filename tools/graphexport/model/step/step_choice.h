/* The rules by which model/step/step.h finds a program's step. */
#ifndef GRAPHEXPORT_MODEL_STEP_STEP_CHOICE_H
#define GRAPHEXPORT_MODEL_STEP_STEP_CHOICE_H

#include "model/step/step_spec.h"

/* Sets the kind, graph, scopes and others of a step that has only its trace. */
bool step_find(struct step *step, const char *glob, struct error *err);

/* By graph_estimated_ns(), then by the number of replays. Any graph is busier than NULL. */
bool graph_is_busier(const struct graph *graph, const struct graph *other);

#endif
