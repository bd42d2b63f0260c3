#include "export/html/timeline.h"

#include "analysis/critical_path.h"
#include "analysis/slow_steps.h"
#include "base/sort.h"
#include "export/html/host_rows.h"
#include "model/step/description.h"
#include "trace/names.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MAX_KINDS = 6,
    MAX_TIMELINES = 100,
    MAX_BARS = 150000, /* in all of them */
    MAX_SLOW_STEPS = 8,
    MAX_SLOW_BARS = 20000,
};

struct timelines {
    json_t *list;
    size_t bar_count;
    bool *has_graph; /* by graph index: one of them draws its work */
};

static json_t *absence_json(const char *remark)
{
    return json_pack("{s[] s[] so}", "streams", "executions", "remark", json_text(remark));
}

static json_t *failure_json(const struct error *err)
{
    struct strbuf remark = {""};
    strbuf_join(&remark, "No timeline: %s.", err->message);
    return absence_json(remark.text);
}

/* `streams` maps names to indexes, and gains the operation's stream if that is new. */
static json_int_t stream_intern(json_t *streams, const struct trace *trace,
                                const struct operation *operation)
{
    char name[64] = "unknown stream";
    if (is_known(operation->stream) && trace->device_count > 1)
        snprintf(name, sizeof name, "GPU %" PRId64 " stream %" PRId64,
                 known_or(operation->device, 0), operation->stream);
    else if (is_known(operation->stream))
        snprintf(name, sizeof name, "stream %" PRId64, operation->stream);
    if (!json_object_get(streams, name))
        json_object_set_new(streams, name, json_integer((json_int_t)json_object_size(streams)));
    return json_integer_value(json_object_get(streams, name));
}

static json_t *keys_json(json_t *object)
{
    json_t *keys = json_array();
    for (void *entry = json_object_iter(object); entry;
         entry = json_object_iter_next(object, entry))
        json_array_append_new(keys, json_string(json_object_iter_key(entry)));
    return keys;
}

static struct strbuf path_remark(const struct critical_path *path, size_t startless_count)
{
    struct strbuf remark = {""};
    if (startless_count > 0)
        strbuf_join(&remark, "Reported with no start, and so not drawn: %zu", startless_count);
    if (path->untimed_count > 0)
        strbuf_join(&remark, "Not measured, and counted as 0 in the path: %zu",
                    path->untimed_count);
    if (path->whole_count > 0)
        strbuf_join(&remark, "Replays timed only as a whole: %zu", path->whole_count);
    return remark;
}

/* A bar begins when its operation stops waiting for the one before it. */
static json_t *path_json(const struct critical_path *path, int64_t mean_ns)
{
    json_t *streams = json_object();
    json_t *executions = json_array();
    for (size_t i = 0; i < path->operation_count; i++) {
        const struct operation *operation = &path->operations[i];
        if (!is_known(operation->start_ns))
            continue;
        json_array_append_new(
            executions,
            json_pack("[ooIooio]", json_known(operation->node->id),
                      json_known(operation->launch ? operation->launch->id : UNKNOWN),
                      stream_intern(streams, path->profile->steps->trace, operation),
                      json_known(operation->start_ns + operation->duration_ns - operation->busy_ns),
                      json_known(operation->busy_ns), operation->on_path,
                      json_known(operation->slack_ns)));
    }
    struct strbuf remark = path_remark(path, path->operation_count - json_array_size(executions));
    json_t *timeline = json_pack(
        "{so sI so so so so so so so}", "title", json_text(step_description(path->span->kind).text),
        "median_of", (json_int_t)path->median_of, "span_ns", json_known(path->elapsed_ns),
        "path_ns", json_known(path->length_ns), "summed_ns", json_known(path->summed_ns), "mean_ns",
        json_known(mean_ns), "streams", keys_json(streams), "executions", executions, "remark",
        json_text(remark.text));
    json_decref(streams);
    return timeline;
}

/* The step's bounds, which lie beyond its first work and its last, and what the host did. */
static void host_side_add(struct timelines *timelines, json_t *timeline,
                          const struct critical_path *path, const struct step_run *run)
{
    const struct step_span *span = path->span;
    if (!is_known(path->origin_ns) || !is_known(span->start_ns) || !is_known(span->wall_ns))
        return;
    json_object_set_new(timeline, "start_ns", json_known(span->start_ns - path->origin_ns));
    json_object_set_new(timeline, "wall_ns", json_known(span->wall_ns));
    json_object_set_new(timeline, "idle_estimated", json_boolean(path->profile->is_idle_estimated));
    timelines->bar_count += host_rows_add(timeline, path->profile, run, path->origin_ns);
}

/* `mean_ns` is the GPU time of the kind's mean step. */
static json_t *timeline_json(struct timelines *timelines, const struct steps *steps,
                             const struct step_span *span, int64_t mean_ns)
{
    if (span->execution_count > MAX_BARS - (int64_t)timelines->bar_count)
        return absence_json("No timeline: it would make the page too large. Choose a smaller step "
                            "with --step or --graph, or use --perfetto.");
    struct error err = {0};
    struct step_run run;
    struct critical_path *path = critical_path_of_step(steps, span, &run, &err);
    json_t *timeline = path ? path_json(path, mean_ns) : failure_json(&err);
    if (path) {
        timelines->bar_count += path->operation_count;
        for (size_t i = 0; i < path->operation_count; i++)
            timelines->has_graph[path->operations[i].node->graph->index] = true;
        host_side_add(timelines, timeline, path, &run);
    }
    step_run_free(&run);
    critical_path_free(path);
    return timeline;
}

static void kind_add(struct timelines *timelines, const struct step_profile *mean)
{
    if (!mean || !mean->kind->typical || json_array_size(timelines->list) >= MAX_KINDS)
        return;
    json_t *timeline =
        timeline_json(timelines, mean->steps, mean->kind->typical, known_round(mean->charged_ns));
    json_object_set_new(timeline, "kind", json_integer((json_int_t)mean->kind->index));
    json_array_append_new(timelines->list, timeline);
}

/* The steps that `--graph` gives for it. */
static json_t *replay_json(struct timelines *timelines, const struct node_times *times,
                           const struct graph *graph)
{
    if (graph->id != 0 && graph->launch_count <= 0)
        return absence_json("No timeline: no replay of this graph was recorded.");
    if (json_array_size(timelines->list) >= MAX_TIMELINES)
        return absence_json("No timeline: the trace has too many graphs. Export with --graph.");
    const struct trace *trace = times->steps->trace;
    int64_t mean_ns = graph->id != 0 ? times->graphs[graph->index].replay_ns : UNKNOWN;
    char id[24];
    snprintf(id, sizeof id, "%" PRId64, graph->id);
    struct error err = {0};
    struct selection *selection = selection_create(trace, &(struct filter){.graphs = id}, &err);
    struct step_request request = {.selection = selection, .whole_run = graph->id == 0};
    struct steps *steps = selection ? steps_find(trace, &request, &err) : NULL;
    json_t *timeline = steps ? timeline_json(timelines, steps, steps->chosen->typical, mean_ns)
                             : failure_json(&err);
    steps_free(steps);
    selection_free(selection);
    return timeline;
}

static int by_falling_share(const void *left_item, const void *right_item)
{
    const struct step_span *left = *(const struct step_span *const *)left_item;
    const struct step_span *right = *(const struct step_span *const *)right_item;
    return ORDER_BY(COMPARE(right->share_ns, left->share_ns), COMPARE(left, right));
}

/* The slowest of the steps that the plot over the run marks as slow. */
static void slow_steps_add(struct timelines *timelines, const struct steps *steps)
{
    const struct step_kind *kind = steps->chosen;
    const struct step_span **slow = memory_array(kind->count, sizeof(struct step_span *));
    size_t count = 0;
    for (size_t i = 0; i < kind->count; i++)
        if (step_is_slow(kind->steady[i]) && kind->steady[i]->detail != LAUNCH_COUNTED)
            slow[count++] = kind->steady[i];
    qsort(slow, count, sizeof(struct step_span *), by_falling_share);

    size_t most_bars = timelines->bar_count + MAX_SLOW_BARS;
    most_bars = most_bars < MAX_BARS ? most_bars : MAX_BARS;
    for (size_t i = 0; i < count && i < MAX_SLOW_STEPS; i++) {
        if (slow[i]->execution_count > (int64_t)most_bars - (int64_t)timelines->bar_count)
            continue;
        json_t *timeline = timeline_json(timelines, steps, slow[i], UNKNOWN);
        json_object_set_new(timeline, "number", json_integer(slow[i] - steps->spans + 1));
        json_array_append_new(timelines->list, timeline);
    }
    free(slow);
}

json_t *timelines_json(const struct node_times *times, const struct selection *selection)
{
    const struct steps *steps = times->steps;
    const struct trace *trace = steps->trace;
    struct timelines timelines = {.list = json_array(),
                                  .has_graph = memory_array(trace->graph_count, sizeof(bool))};
    kind_add(&timelines, times->profiles[steps->chosen->index]);
    for (size_t i = 0; i < steps->kind_count; i++)
        if (&steps->kinds[i] != steps->chosen)
            kind_add(&timelines, times->profiles[i]);

    for (size_t i = 0; i < trace->graph_count; i++) {
        const struct graph *graph = &trace->graphs[i];
        bool is_in_steps = graph->id == 0 && steps->chosen->source != SOURCE_REPLAY;
        if (timelines.has_graph[i] || is_in_steps || !selection_has_graph(selection, graph))
            continue;
        json_t *timeline = replay_json(&timelines, times, graph);
        json_object_set_new(timeline, "graph_id", json_known(graph->id));
        json_array_append_new(timelines.list, timeline);
    }
    slow_steps_add(&timelines, steps);
    free(timelines.has_graph);
    return timelines.list;
}
