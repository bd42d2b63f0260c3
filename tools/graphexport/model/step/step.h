/* What counts as one step of the program, and what a step holds on average. It goes by the
 * aggregates; model/step/step_run.h loads the work of one particular step. */
#ifndef GRAPHEXPORT_MODEL_STEP_STEP_H
#define GRAPHEXPORT_MODEL_STEP_STEP_H

#include "trace/trace.h"

enum step_kind {
    STEP_NONE,   /* nothing repeats: the whole run is the one step, so figures are totals */
    STEP_SCOPE,  /* one run of a scope of graph 0, with the replays launched in it */
    STEP_REPLAY, /* one replay of a CUDA graph */
};

/* Where timings come from. A report that pools the two says so. */
enum timing {
    TIMING_NONE = 0,
    TIMING_EAGER = 1 << 0,
    TIMING_REPLAYED = 1 << 1,
    TIMING_MIXED = TIMING_EAGER | TIMING_REPLAYED,
    /* May be either, so it has both bits, and makes any sum that holds it unsure too. */
    TIMING_UNKNOWN = TIMING_MIXED | 1 << 2,
};

/* What became of a step in which the trace ends. */
enum step_ending {
    ENDING_FINISHED,         /* there is none */
    ENDING_LEFT_OUT,         /* of the count and the means */
    ENDING_MAYBE_UNFINISHED, /* it is the only one, or too large to take out */
};

/* Borrows the trace. */
struct step {
    const struct trace *trace;
    enum step_kind kind;
    int64_t count;         /* of steps, at least 1; a run that only captured a graph is none */
    char *description;     /* "one run of 'replay/step'", "one replay of graph 1 'decode'" or "the
                            * whole run"; needs escaping */
    enum timing timing;    /* of the GPU work in it */
    int64_t gpu_ns;        /* summed GPU time of a mean step; UNKNOWN if none was measured */
    bool estimated;        /* some of that is scaled up from a sample */
    bool has_untimed_work; /* some of its work was never measured, so that is too low */
    enum step_ending ending;

    const struct graph *graph; /* of STEP_REPLAY, else NULL */
    const struct node *scope;  /* of STEP_SCOPE, else NULL */

    /* `scope` and, if the program has no range around its whole step, the siblings that take turns
     * with it, such as forward, backward and optimizer. In id order. */
    const struct node **scopes;
    size_t scope_count;

    /* The other scopes that could have been the step, such as eager/step beside replay/step, best
     * first. Each one's inner_path, as a glob, chooses it. */
    const struct node **others;
    size_t other_count;

    struct step_weight *weights; /* by node index; read through the functions below */
};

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

/* TIMING_REPLAYED in a CUDA graph and for a graph_launch; TIMING_UNKNOWN for the unplaced and
 * folded work of graph 0, where replayed work lands too; else TIMING_EAGER. */
enum timing node_timing(const struct node *node);

/* How often a scope of a CUDA graph ran during the capture, and so runs in a replay; at least 1. */
int64_t captured_runs(const struct node *scope);

/* Of an execution with no launch_id: eager, unless its launch was never found. */
enum timing unlaunched_timing(const struct node *node);

/* Whether the parts of such a sum need timings of their own. */
bool timing_may_mix(enum timing timing);

/* "eager", "replayed", "eager and replayed", "eager or replayed" or "none". */
const char *timing_name(enum timing timing);

#endif
