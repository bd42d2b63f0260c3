/* Sorts samples into series, by the grouping. */
#ifndef GRAPHEXPORT_ANALYSIS_STATS_SERIES_SET_H
#define GRAPHEXPORT_ANALYSIS_STATS_SERIES_SET_H

#include "analysis/stats/samples.h"

struct series_set;

/* Borrows `sampling`. */
struct series_set *series_set_create(const struct sampling *sampling);

/* Whether samples of this node count. */
bool series_set_wants(const struct series_set *set, const struct node *node);

/* Drops a sample that does not. */
void series_set_add(struct series_set *set, const struct node *node, enum timing timing,
                    int64_t sample_ns);

/* For GROUP_GRAPH, which takes no node's samples. `graph` is NULL if it is unknown. */
void series_set_add_replay(struct series_set *set, const struct graph *graph, int64_t sample_ns);

/* Hands the series over, sorted, and frees the set. */
void series_set_finish(struct series_set *set, struct samples *samples);

#endif
