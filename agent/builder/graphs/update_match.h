/* Which node of an executable each node of an update replaces.
 *
 * The driver announces only the nodes whose parameters changed. For the rest this follows its
 * documented rule: sinks pair in order, and paired nodes' dependencies pair in order. */
#ifndef AGENT_BUILDER_GRAPHS_UPDATE_MATCH_H
#define AGENT_BUILDER_GRAPHS_UPDATE_MATCH_H

#include "builder/graphs/resolved_graph.h"

struct pair {
    uint32_t old_index, new_index;
};

/* Gives the slots under `owner` in `plan`, or all for NO_INDEX, the work and scopes of their
 * partners in `update`. `announced` are pairs known beforehand. False if the topologies differ,
 * which leaves `plan` as it was. */
bool update_match_apply(struct oom_guard *oom, struct resolved_graph *resolved, uint32_t owner,
                        const struct resolved_graph *update, const struct pair *changed,
                        size_t changed_count);

#endif
