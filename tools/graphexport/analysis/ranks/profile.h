/* Where one rank's mean step spends its time, under names that hold for every rank. */
#ifndef GRAPHEXPORT_ANALYSIS_RANKS_PROFILE_H
#define GRAPHEXPORT_ANALYSIS_RANKS_PROFILE_H

#include "analysis/ranks/time_table.h"
#include "model/step/step.h"

/* Sets the rank's times, `estimated` and `hides_collectives`, and adds its times to `scopes` by
 * path and to `kernels` by short name. The path "" is the whole step. The scopes of a CUDA graph,
 * less those that were open around its capture, lie under each scope that replays it. */
void profile_read(const struct step *step, struct rank *rank, struct time_table *scopes,
                  struct time_table *kernels);

#endif
