#include "export/html/timeline.h"

#include "analysis/critical_path.h"
#include "model/step/description.h"
#include "trace/names.h"

#include <inttypes.h>

enum {
    MAX_TIMELINES = 100,
    MAX_EXECUTIONS = 150000, /* in all of them */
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
static json_t *path_json(const struct critical_path *path)
{
    json_t *streams = json_object();
    json_t *executions = json_array();
    for (size_t i = 0; i < path->operation_count; i++) {
        const struct operation *operation = &path->operations[i];
        if (!is_known(operation->start_ns))
            continue;
        json_array_append_new(
            executions,
            json_pack("[oIooio]", json_known(operation->node->id),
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
        json_known(known_round(path->mean->charged_ns)), "streams", keys_json(streams),
        "executions", executions, "remark", json_text(remark.text));
    json_decref(streams);
    return timeline;
}

static json_t *step_timeline_json(const struct steps *steps, struct timeline_budget *budget)
{
    if (steps->chosen->typical->execution_count > MAX_EXECUTIONS - (int64_t)budget->executions)
        return absence_json("No timeline: it would make the page too large. Choose a smaller step "
                            "with --step or --graph, or use --perfetto.");
    struct error err = {0};
    struct critical_path *path = critical_path_find(steps, &err);
    if (!path)
        return failure_json(&err);
    budget->executions += path->operation_count;
    json_t *timeline = path_json(path);
    critical_path_free(path);
    return timeline;
}

/* The steps that `--graph` gives for it. */
static json_t *graph_timeline_json(const struct trace *trace, const struct graph *graph,
                                   struct timeline_budget *budget)
{
    char id[24];
    snprintf(id, sizeof id, "%" PRId64, graph->id);
    struct error err = {0};
    struct selection *selection = selection_create(trace, &(struct filter){.graphs = id}, &err);
    struct step_request request = {.selection = selection, .whole_run = graph->id == 0};
    struct steps *steps = selection ? steps_find(trace, &request, &err) : NULL;
    json_t *timeline = steps ? step_timeline_json(steps, budget) : failure_json(&err);
    steps_free(steps);
    selection_free(selection);
    return timeline;
}

json_t *timeline_json(const struct steps *steps, const struct graph *graph,
                      struct timeline_budget *budget)
{
    if (graph->id != 0 && graph->launch_count <= 0)
        return absence_json("No timeline: no replay of this graph was recorded.");
    if (budget->timelines++ >= MAX_TIMELINES)
        return absence_json("No timeline: the trace has too many graphs. Export with --graph.");
    if (graph->id == 0 && steps->chosen->source != SOURCE_REPLAY)
        return step_timeline_json(steps, budget);
    return graph_timeline_json(steps->trace, graph, budget);
}
