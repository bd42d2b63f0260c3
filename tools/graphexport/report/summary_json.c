#include "analysis/summary.h"

#include "report/caveats.h"

static json_t *rounded_json(double value)
{
    return json_known(known_round(value));
}

static json_t *row_json(const struct breakdown_row *row)
{
    return json_pack("{so so ss so so so so so so so sI}", "name", json_text(row->name),
                     "short_name", json_text(row->short_name), "timing", timing_name(row->timing),
                     "gpu_ns", rounded_json(row->gpu_ns), "share", json_finite(row->share), "runs",
                     json_finite(row->runs), "elements_per_s", json_finite(row->elements_per_s),
                     "bytes_per_s", json_finite(row->bytes_per_s), "node_id",
                     json_known(row->heaviest->id), "path", json_text(row->heaviest->path), "nodes",
                     (json_int_t)row->node_count);
}

static json_t *devices_json(const struct trace *trace)
{
    json_t *devices = json_array();
    for (size_t i = 0; i < trace->device_count; i++) {
        const struct device *device = &trace->devices[i];
        json_array_append_new(devices, json_pack("{so so so so so}", "id", json_known(device->id),
                                                 "name", json_text(device->name), "busy_ns",
                                                 json_known(device->busy_ns), "first_start_ns",
                                                 json_known(device->first_start_ns), "last_end_ns",
                                                 json_known(device->last_end_ns)));
    }
    return devices;
}

static json_t *graphs_json(const struct summary *summary)
{
    const struct trace *trace = summary->step->trace;
    json_t *graphs = json_array();
    for (size_t i = 0; i < trace->graph_count; i++) {
        const struct graph *graph = &trace->graphs[i];
        if (!summary_has_graph(summary, graph))
            continue;
        json_array_append_new(
            graphs, json_pack("{so so ss sI so so so so}", "id", json_known(graph->id), "name",
                              json_text(graph->name), "status", graph->failed ? "failed" : "ok",
                              "kernels", (json_int_t)graph->kernel_count, "build_count",
                              json_known(graph->build_count), "launch_count",
                              json_known(graph->launch_count), "replay_ns",
                              json_known(graph_replay_ns(graph)), "total_ns",
                              json_known(graph->timed_launch_ns)));
    }
    return graphs;
}

json_t *summary_json(const struct summary *summary, size_t max_rows)
{
    static const char *const keys[BREAKDOWN_COUNT] = {
        [BY_CATEGORY] = "categories", [BY_OP] = "ops",       [BY_LAYER] = "layers",
        [BY_BRICK] = "bricks",        [BY_SCOPE] = "scopes", [BY_KERNEL] = "kernels",
    };
    const struct trace *trace = summary->step->trace;
    json_t *gpu = json_pack(
        "{so so so so so so so}", "span_ns", json_known(summary->span_ns), "busy_ns",
        json_known(summary->busy_ns), "idle_ns", json_known(summary->idle_ns), "summed_ns",
        json_known(summary->summed_ns), "eager_ns", json_known(summary->eager_ns), "replayed_ns",
        json_known(summary->replayed_ns), "unsure_ns", json_known(summary->unknown_timing_ns));
    json_t *per_step = json_pack(
        "{so so so so so so}", "gpu_ns", rounded_json(summary->step_gpu_ns), "host_ns",
        rounded_json(summary->step_host_ns), "kernels", json_finite(summary->step_kernels),
        "copies", json_finite(summary->step_copies), "replays", json_finite(summary->step_replays),
        "syncs", json_finite(summary->step_syncs));
    json_object_set_new(per_step, "host_has_captures", json_boolean(summary->host_has_captures));
    json_object_set_new(per_step, "shared_out", json_boolean(summary->step_is_prorated));
    json_object_set_new(per_step, "lacks_counts",
                        json_boolean(summary->step_has_uncounted || summary->step_has_overflow));
    json_t *object =
        json_pack("{so so so so so}", "gpu", gpu, "devices", devices_json(trace), "graphs",
                  graphs_json(summary), "step", step_json(summary->step), "per_step", per_step);
    for (size_t kind = 0; kind < BREAKDOWN_COUNT; kind++) {
        json_t *rows = json_array();
        for (size_t i = 0; i < summary->by[kind].row_count && i < max_rows; i++)
            json_array_append_new(rows, row_json(&summary->by[kind].rows[i]));
        json_object_set_new(object, keys[kind], rows);
    }
    json_object_set_new(object, "caveats", caveats_json(trace));
    return object;
}
