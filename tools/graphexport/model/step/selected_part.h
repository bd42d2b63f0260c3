/* How much of a node's amounts in a step a selection holds. A scope holds the replays that are
 * launched in it, but a graph's nodes sum up all of its replays, so they are prorated. */
#ifndef GRAPHEXPORT_MODEL_STEP_SELECTED_PART_H
#define GRAPHEXPORT_MODEL_STEP_SELECTED_PART_H

#include "model/step/step.h"
#include "trace/selection.h"

/* Each from 0 to 1. */
struct selected_part {
    double runs, time;
};

/* By graph index: the part of its replays in the step that --scope selects. The caller frees it. */
struct selected_part *selected_replays_create(const struct step *step,
                                              const struct selection *selection);

/* By graph index: whether the graph and all of its work are selected. The caller frees it. */
bool *selected_whole_graphs_create(const struct trace *trace, const struct selection *selection);

#endif
