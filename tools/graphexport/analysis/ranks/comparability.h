/* Why two ranks may only seem to differ: their traces were not made alike, or lack something. */
#ifndef GRAPHEXPORT_ANALYSIS_RANKS_COMPARABILITY_H
#define GRAPHEXPORT_ANALYSIS_RANKS_COMPARABILITY_H

#include "analysis/ranks/rank.h"
#include "model/step/profile.h"

/* Sets the rank's `recording`, with its text in `arena`. */
void recording_read(struct rank *rank, const struct step_profile *profile, struct arena *arena);

/* Whether the rank's trace may lack work or times of its step. */
bool recording_lacks_data(const struct rank *rank);

/* Each gives the reason as a clause that needs escaping, or NULL if the two are comparable.
 * `lag_share` is the difference in time, as a part of a step. */
const char *comparability_warning_of_graphs(const struct rank *rank, const struct rank *other,
                                            struct arena *arena);
const char *comparability_warning_of_times(const struct rank *rank, const struct rank *other,
                                           double lag_share, struct arena *arena);

#endif
