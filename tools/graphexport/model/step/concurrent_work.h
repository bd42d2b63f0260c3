/* The work of neighbouring steps that runs beside a step's collectives, and may hide them. */
#ifndef GRAPHEXPORT_MODEL_STEP_CONCURRENT_WORK_H
#define GRAPHEXPORT_MODEL_STEP_CONCURRENT_WORK_H

#include "model/step/step_run.h"

/* Sets run->concurrent. The run's span is one of steps->spans. */
bool concurrent_work_read(struct step_run *run, const struct steps *steps, struct error *err);

#endif
