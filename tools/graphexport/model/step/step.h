/* What counts as one step of the program, and what a step holds on average. It goes by the
 * aggregates; model/step/step_run.h loads the work of one particular step. */
#ifndef GRAPHEXPORT_MODEL_STEP_STEP_H
#define GRAPHEXPORT_MODEL_STEP_STEP_H

#include "model/step/step_spec.h"

/* The outermost scope that `glob` matches or, for NULL, that repeats; of several, the one with most
 * GPU time in work that recurs. A repeating scope that only warmed up a graph gives way to that
 * graph's replay. With no such scope, a replay of the graph with most GPU time. NULL if `glob`
 * matches no scope. */
struct step *step_choose(const struct trace *trace, const char *glob, struct error *err);

/* One run of this scope of graph 0, one replay of this CUDA graph, and the whole run. */
struct step *step_of_scope(const struct trace *trace, const struct node *scope);
struct step *step_of_graph(const struct trace *trace, const struct graph *graph);
struct step *step_of_whole_run(const struct trace *trace);

/* Takes NULL. */
void step_free(struct step *step);

/* Whether the node lies in the step's scopes, or in a CUDA graph that is replayed there. */
bool step_has(const struct step *step, const struct node *node);

/* What turns any of the node's sums in node_stats into its amount in a mean step; 0 outside.
 * An unfinished step is left out, and so are a scope's runs that only captured. */
double step_scale(const struct step *step, const struct node *node);

/* How often the node runs in a mean step. 0 outside it, NAN if unknown. */
double step_runs(const struct step *step, const struct node *node);

/* The node's GPU time in a mean step, scaled up where it is sampled; NAN outside the step and if
 * nothing was measured. step_self_ns() counts each nanosecond once: it is that of work, and of a
 * graph_launch whose graph was timed only as a whole. step_total_ns() includes all that lies under
 * a scope, an owner or a graph_launch. */
double step_self_ns(const struct step *step, const struct node *node);
double step_total_ns(const struct step *step, const struct node *node);

/* Of a scope of graph 0: the runs that its host time is the sum of, and those that only captured.
 */
int64_t step_closed_runs(const struct step *step, const struct node *scope);
int64_t step_capture_runs(const struct step *step, const struct node *scope);

/* The part of the whole run's GPU time that all such steps take; NAN if that is unknown. */
double step_time_share(const struct step *step);

#endif
