/* What could be mended on the device. docs/commands/headroom.md gives the rule behind each kind. */
#ifndef GRAPHEXPORT_ANALYSIS_HEADROOM_WORK_REMEDIES_H
#define GRAPHEXPORT_ANALYSIS_HEADROOM_WORK_REMEDIES_H

#include "analysis/headroom/least_time.h"
#include "analysis/headroom/remedy.h"

/* Starts zeroed. */
struct remedy_list {
    struct remedy *items;
    size_t count, capacity;
};

/* Adds one remedy for each kind and place, with the same place in all layers as one. Their text is
 * in `arena`. */
void work_remedies_add(struct remedy_list *list, const struct forecast *forecast,
                       const struct least_time *least_times, struct arena *arena);

/* How much faster a kernel with no roof is assumed to run once its matrices are aligned; 1 if they
 * are. */
double alignment_speedup(const struct trace *trace, const struct node *node);

/* Likewise for one of unknown shapes, once TF32 is allowed; 1 if its name or its device tells of no
 * gain. */
double tf32_speedup(const struct trace *trace, const struct node *node);

#endif
