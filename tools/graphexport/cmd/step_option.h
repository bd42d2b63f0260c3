/* The step that a command line asks for. */
#ifndef GRAPHEXPORT_CMD_STEP_OPTION_H
#define GRAPHEXPORT_CMD_STEP_OPTION_H

#include "cmd/command.h"
#include "model/step/step.h"

/* By --step; else with --graph, a replay of the busiest of those graphs, or for graph 0 an eager
 * step; else the trace's own. NULL on failure. */
struct step *step_of_report(const struct report *report, struct error *err);

/* The same, but the whole run if the trace's own step holds nothing that is selected. */
struct step *step_of_summary(const struct report *report, struct error *err);

#endif
