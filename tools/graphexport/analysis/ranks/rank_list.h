/* A short text that names any number of ranks: "ranks 0-3, 7 and 12 more". */
#ifndef GRAPHEXPORT_ANALYSIS_RANKS_RANK_LIST_H
#define GRAPHEXPORT_ANALYSIS_RANKS_RANK_LIST_H

#include "analysis/ranks/rank.h"

/* Still needs escaping. It lasts to the end of the full expression. */
struct rank_list {
    char text[256];
};

/* Of at least one rank, in order. */
struct rank_list rank_list_of(const struct rank *const *ranks, size_t count);

#endif
