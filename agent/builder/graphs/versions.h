/* Graphs 1 to N: one for each distinct plan that an executable has held. */
#ifndef AGENT_BUILDER_GRAPHS_VERSIONS_H
#define AGENT_BUILDER_GRAPHS_VERSIONS_H

#include "builder/graphs/resolved_graph.h"

struct provenance {
    enum graph_origin origin;
    struct node *scope; /* open when it was built; NULL if none was */
};

/* The graphs that one executable has been, which no other may reuse while it lives. */
struct version_set {
    ARRAY(struct graph *) graphs;
};

/* The graph for this build of the plan: an earlier one of the holder's, one that nobody holds, or a
 * new one. NULL if it is new and past the node budget. `holder` may be NULL. */
struct graph *version_of(struct builder *builder, const struct resolved_graph *resolved,
                         struct provenance provenance, struct version_set *version_set);

void version_of_failure(struct builder *builder, struct node *scope, const char *error,
                        const char *error_path);

void version_set_release(struct version_set *version_set);

/* Counts one run of every node that a replay of the plan is sure to run. The work in
 * conditionals is counted from its records, which only a replay with DETAIL_NODES gives. */
void version_count_replay(struct model *model, struct graph *graph,
                          const struct resolved_graph *resolved, enum launch_detail detail);

#endif
