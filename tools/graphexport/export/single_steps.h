/* The steps for an export that shows single ones, and has no use for the totals of a whole run. */
#ifndef GRAPHEXPORT_EXPORT_SINGLE_STEPS_H
#define GRAPHEXPORT_EXPORT_SINGLE_STEPS_H

#include "model/step/steps.h"

/* As steps_find(). But if nothing repeats, the replays of the busiest graph stand in, however few
 * they are. The source is SOURCE_NONE only if there are none. */
struct steps *single_steps_find(const struct trace *trace, const struct step_request *request,
                                struct error *err);

#endif
