/* Why two ranks may only seem to differ: their traces were not made alike, or lack something. */
#ifndef GRAPHEXPORT_ANALYSIS_RANKS_COMPARABILITY_H
#define GRAPHEXPORT_ANALYSIS_RANKS_COMPARABILITY_H

#include "analysis/ranks/rank.h"

/* Sets the rank's `recording`, with its text in `arena`. */
void recording_read(struct rank *rank, const struct step *step, struct arena *arena);

/* Whether the rank's trace may lack work or times of its step. */
bool recording_lacks_data(const struct rank *rank);

/* Each gives a clause that needs escaping and that the caller frees, or NULL if there is no doubt.
 * `lag_share` is the difference in time, as a part of a step. */
char *comparability_warning_of_graphs(const struct rank *rank, const struct rank *other);
char *comparability_warning_of_times(const struct rank *rank, const struct rank *other,
                                     double lag_share);

#endif
