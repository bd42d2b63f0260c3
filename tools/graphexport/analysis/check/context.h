/* What the separate checks share while they run. */
#ifndef GRAPHEXPORT_ANALYSIS_CHECK_CONTEXT_H
#define GRAPHEXPORT_ANALYSIS_CHECK_CONTEXT_H

#include "analysis/check/findings.h"

struct check_context {
    const struct trace *trace;
    const struct step *step;
    struct findings *findings;
    struct arena *arena; /* the findings' own */
    size_t capacity;
};

/* A new finding with no amounts, valid until the next one. `scope` and `detail` must last as long
 * as the findings do. */
struct finding *finding_add(struct check_context *context, enum finding_kind kind,
                            const char *scope, const char *detail);

/* Likewise at a node, with the period of that node. */
struct finding *finding_add_at(struct check_context *context, enum finding_kind kind,
                               const struct node *node, const char *detail);

/* Adds a node's GPU time, host time and bytes in one period to the finding's. */
void finding_charge(const struct check_context *context, struct finding *finding,
                    const struct node *node);

/* How often a node runs in its period: a step, a replay of another graph, or else the whole run. */
double period_runs(const struct check_context *context, const struct node *node);

/* Whether a node runs in most steps or in a graph that is replayed. With no step, whether it ran.
 */
bool is_steady(const struct check_context *context, const struct node *node);

/* Whether the edge's destination usually comes straight after its source, within one step. */
bool is_next_in_line(const struct edge *edge);

/* Merges findings that differ only in their layer, and sorts all. */
void findings_merge(struct findings *findings);

/* Sets `problem`, `cost` and `remedy`. */
void finding_describe(struct finding *finding, struct arena *arena);

/* The checks. */
void graphs_inspect(struct check_context *context);
void casts_inspect(struct check_context *context);
void copies_inspect(struct check_context *context);
bool syncs_inspect(struct check_context *context, struct error *err);
bool failed_captures_inspect(struct check_context *context, struct error *err);
bool required_graph_inspect(struct check_context *context, const char *glob, struct error *err);

#endif
