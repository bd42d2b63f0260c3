/* --require-graph: matching work may run eagerly only as warm-up. Eager runs count as warm-up if
 * the next replay of that work is the first replay of its graph. */
#include "analysis/check/context.h"
#include "trace/query.h"
#include "trace/selection.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

extern const char analysis_check_sql_launch_order_sql[];

struct eager_runs {
    int64_t runs, gpu_ns;
    const struct node *first; /* the matched scope or kernel */
};

/* All matching scopes or kernels of one name. They go by name and not by path, because a scope is
 * warmed up, captured and replayed under different parents. Names are kept apart, so that a replay
 * of one benchmark does not make the eager runs of another pass for warm-up. */
struct subject {
    struct eager_runs pending, late;
    struct eager_runs unplaced;  /* runs that may have been eager or replayed */
    struct eager_runs undecided; /* eager runs that an unidentified replay followed */
    int64_t unidentified_seen;   /* how many of those replays came before the pending runs */
    bool replayed;
    const struct graph *listed_for; /* the last graph that has it among its subjects */
};

struct subject_list {
    struct subject **items;
    size_t count, capacity;
    bool launched;
};

struct requirement {
    const struct trace *trace;
    const struct node **matches;   /* by node index: the outermost match that is or holds it */
    struct subject **subject_of;   /* by the node index of a match */
    struct subject_list *by_graph; /* by graph index */
    struct subject *subjects;
    size_t subject_count;
    int64_t unidentified_replays; /* so far; their graph or their scope is unknown, and may match */
};

static int by_name(const void *left, const void *right)
{
    return strcmp((*(const struct node *const *)left)->name,
                  (*(const struct node *const *)right)->name);
}

static void subjects_find(struct requirement *requirement, const char *glob)
{
    const struct trace *trace = requirement->trace;
    const struct node **outermost = memory_array(trace->node_count, sizeof(struct node *));
    size_t count = 0;
    for (size_t i = 0; i < trace->node_count; i++) {
        const struct node *node = &trace->nodes[i];
        requirement->matches[i] = node->parent ? requirement->matches[node->parent->index] : NULL;
        if (!requirement->matches[i] && (node_is_scope(node) || node->kernel) &&
            node_matches(node, glob))
            requirement->matches[i] = outermost[count++] = node;
    }
    qsort(outermost, count, sizeof(struct node *), by_name);
    requirement->subjects = memory_array(count, sizeof(struct subject));
    for (size_t i = 0; i < count; i++) {
        requirement->subject_count += i == 0 || by_name(&outermost[i - 1], &outermost[i]) != 0;
        requirement->subject_of[outermost[i]->index] =
            &requirement->subjects[requirement->subject_count - 1];
    }
    free(outermost);
}

/* NULL for a node that no match holds. */
static struct subject *subject_find(const struct requirement *requirement, const struct node *node)
{
    const struct node *match = node ? requirement->matches[node->index] : NULL;
    return match ? requirement->subject_of[match->index] : NULL;
}

static void graph_subjects_list(struct requirement *requirement, const struct graph *graph)
{
    struct subject_list *list = &requirement->by_graph[graph->index];
    for (size_t i = 0; i < graph->node_count; i++) {
        struct subject *subject = subject_find(requirement, graph->nodes[i]);
        if (!subject || subject->listed_for == graph || node_is_scope(graph->nodes[i]))
            continue;
        subject->listed_for = graph;
        APPEND(list->items, list->count, list->capacity) = subject;
    }
}

static void eager_runs_add(struct eager_runs *sum, struct eager_runs part)
{
    if (part.runs == 0)
        return;
    sum->gpu_ns = sum->runs > 0 ? known_add(sum->gpu_ns, part.gpu_ns) : part.gpu_ns;
    sum->first = sum->runs > 0 ? sum->first : part.first;
    sum->runs += part.runs;
}

static void pending_update(const struct requirement *requirement, struct subject *subject)
{
    if (subject->unidentified_seen == requirement->unidentified_replays)
        return;
    subject->unidentified_seen = requirement->unidentified_replays;
    eager_runs_add(&subject->undecided, subject->pending);
    subject->pending = (struct eager_runs){0};
}

static void pending_settle(const struct requirement *requirement, struct subject *subject,
                           bool was_warm_up)
{
    pending_update(requirement, subject);
    if (!was_warm_up)
        eager_runs_add(&subject->late, subject->pending);
    subject->pending = (struct eager_runs){0};
}

static void replay_note(struct requirement *requirement, struct subject *launcher,
                        const struct graph *graph)
{
    struct subject_list *list = &requirement->by_graph[graph->index];
    for (size_t i = 0; i <= list->count; i++) {
        struct subject *subject = i < list->count ? list->items[i] : launcher;
        if (subject) {
            pending_settle(requirement, subject, !list->launched);
            subject->replayed = true;
        }
    }
    list->launched = true;
}

static void launch_note(struct requirement *requirement, const struct node *node,
                        const struct graph *graph)
{
    struct subject *launcher = subject_find(requirement, node);
    if (graph)
        replay_note(requirement, launcher, graph);
    else if (launcher)
        launcher->replayed = true;
    requirement->unidentified_replays += !graph || (node->parent && node_is_overflow(node->parent));
}

static void eager_run_note(struct requirement *requirement, const struct node *node, int64_t gpu_ns)
{
    struct subject *subject = subject_find(requirement, node);
    if (!subject)
        return;
    pending_update(requirement, subject);
    eager_runs_add(unlaunched_timing(node) == TIMING_EAGER ? &subject->pending : &subject->unplaced,
                   (struct eager_runs){1, gpu_ns, requirement->matches[node->index]});
}

static bool runs_walk(struct requirement *requirement, struct error *err)
{
    const struct trace *trace = requirement->trace;
    struct query runs = query_begin(trace, analysis_check_sql_launch_order_sql);
    while (query_next(&runs)) {
        const struct node *node = trace_node(trace, query_integer(&runs, 1));
        if (node && query_integer(&runs, 4) == 1)
            launch_note(requirement, node, trace_graph(trace, query_integer(&runs, 3)));
        else if (node)
            eager_run_note(requirement, node, query_integer(&runs, 2));
    }
    return query_end(&runs, err);
}

static void eager_runs_report(struct check_context *context, struct eager_runs runs,
                              enum timing timing, const char *glob, const char *verdict)
{
    if (runs.runs == 0)
        return;
    const char *detail = arena_format(context->arena, "work that matches '%s' %s", glob, verdict);
    enum finding_kind kind = timing == TIMING_EAGER ? FINDING_NOT_REPLAYED : FINDING_LOST_RECORDS;
    struct finding *finding = finding_add_at(context, kind, runs.first, detail);
    finding->period = PERIOD_RUN;
    finding->count = (double)runs.runs;
    finding->gpu_ns = known_real(runs.gpu_ns);
    finding->timing = timing;
}

static void unknown_report(struct check_context *context, const struct node *match,
                           const char *glob, const char *question)
{
    const char *detail = arena_format(
        context->arena, "the trace cannot tell whether work that matches '%s' %s", glob, question);
    struct finding *finding = match ? finding_add_at(context, FINDING_LOST_RECORDS, match, detail)
                                    : finding_add(context, FINDING_LOST_RECORDS, NULL, detail);
    finding->period = PERIOD_RUN;
    finding->count = NAN;
}

static void subjects_report(struct check_context *context, struct requirement *requirement,
                            const char *glob)
{
    bool has_unidentified = requirement->unidentified_replays > 0;
    bool any_ran = false;
    for (size_t i = 0; i < requirement->subject_count; i++) {
        struct subject *subject = &requirement->subjects[i];
        pending_settle(requirement, subject, false);
        any_ran |= subject->replayed || subject->late.runs > 0 || subject->unplaced.runs > 0 ||
                   subject->undecided.runs > 0;
        eager_runs_report(context, subject->late, TIMING_EAGER, glob,
                          subject->replayed  ? "left its graph"
                          : has_unidentified ? "ran eagerly after the last replay"
                                             : "was never replayed");
        if (subject->undecided.runs > 0)
            unknown_report(context, subject->undecided.first, glob, "ran eagerly only to warm up");
        eager_runs_report(context, subject->unplaced, TIMING_UNKNOWN, glob,
                          "is unplaced, and may be eager or replayed");
    }
    if (!any_ran && (has_unidentified || trace_diagnostic(context->trace, "nodes_folded"))) {
        unknown_report(context, NULL, glob, "ran");
    } else if (!any_ran) {
        const char *detail =
            arena_format(context->arena, "no work that matches '%s' ran at all", glob);
        finding_add(context, FINDING_NOT_REPLAYED, NULL, detail);
    }
}

bool required_graph_inspect(struct check_context *context, const char *glob, struct error *err)
{
    const struct trace *trace = context->trace;
    struct requirement requirement = {
        .trace = trace,
        .matches = memory_array(trace->node_count, sizeof(struct node *)),
        .subject_of = memory_array(trace->node_count, sizeof(struct subject *)),
        .by_graph = memory_array(trace->graph_count, sizeof(struct subject_list)),
    };
    subjects_find(&requirement, glob);
    for (size_t i = 0; i < trace->graph_count; i++)
        if (trace->graphs[i].id != 0)
            graph_subjects_list(&requirement, &trace->graphs[i]);

    if (requirement.subject_count == 0)
        error_set(err, "no scope or kernel of %s matches --require-graph '%s'; %s", trace->path,
                  glob,
                  trace_diagnostic(trace, "nodes_folded")
                      ? "it may lie in (overflow): record with a larger --max-nodes"
                      : "`tree --top 0` lists them");
    else if (runs_walk(&requirement, err))
        subjects_report(context, &requirement, glob);

    for (size_t i = 0; i < trace->graph_count; i++)
        free(requirement.by_graph[i].items);
    free(requirement.by_graph);
    free(requirement.subjects);
    free(requirement.subject_of);
    free(requirement.matches);
    return !error_is_set(err);
}
