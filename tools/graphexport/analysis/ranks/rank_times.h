/* Sums up one rank's profile under names that hold for every rank. */
#ifndef GRAPHEXPORT_ANALYSIS_RANKS_RANK_TIMES_H
#define GRAPHEXPORT_ANALYSIS_RANKS_RANK_TIMES_H

#include "analysis/ranks/time_table.h"
#include "model/step/profile.h"

/* Sets the rank's times, `estimated` and `hides_collectives`, and adds the times of the selected
 * calls to `scopes` by path and to `kernels` by whole name. The path "" is the whole step. The
 * scopes of a CUDA graph, less those that were open around its capture, lie under each scope that
 * replays it. */
void rank_times_read(const struct step_profile *profile, const struct selection *selection,
                     struct rank *rank, struct time_table *scopes, struct time_table *kernels);

/* Once all ranks are read, gives each kernel a short name that no other of the job has. */
void kernel_names_shorten(struct time_table *kernels);

#endif
