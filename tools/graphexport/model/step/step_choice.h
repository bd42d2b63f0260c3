/* The rules by which model/step/step.h finds a program's step. */
#ifndef GRAPHEXPORT_MODEL_STEP_STEP_CHOICE_H
#define GRAPHEXPORT_MODEL_STEP_STEP_CHOICE_H

#include "model/step/step_spec.h"
#include "model/step/steps.h"

/* Sets the kind, graph, scopes and others of a step that has only its trace. */
bool step_find(struct step *step, const char *glob, struct error *err);

#endif
