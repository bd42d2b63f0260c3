#include "analysis/check/findings.h"
#include "base/rate.h"
#include "report/caveats.h"

static json_t *finding_json(const struct finding *finding)
{
    static const char *const periods[] = {
        [PERIOD_RUN] = "run", [PERIOD_STEP] = "step", [PERIOD_REPLAY] = "replay"};
    json_t *node_ids = json_array();
    for (size_t i = 0; i < finding->node_count; i++)
        json_array_append_new(node_ids, json_integer(finding->nodes[i]->id));

    json_t *object = json_object();
    json_object_set_new(object, "code", json_string(finding_code(finding->kind)));
    json_object_set_new(object, "scope", json_text(finding->scope));
    json_object_set_new(object, "layers", json_text(finding->layers));
    json_object_set_new(object, "problem", json_text(finding->problem));
    json_object_set_new(object, "cost", json_text(finding->cost));
    json_object_set_new(object, "remedy", json_text(finding->fix));
    json_object_set_new(object, "detail", json_text(finding->detail));
    json_object_set_new(object, "per", json_string(periods[finding->period]));
    json_object_set_new(object, "count", json_rate(finding->count));
    json_object_set_new(object, "gpu_ns", json_known(known_round(finding->gpu_ns)));
    json_object_set_new(object, "timing", json_string(timing_name(finding->timing)));
    json_object_set_new(object, "host_ns", json_known(known_round(finding->host_ns)));
    json_object_set_new(object, "bytes", json_known(known_round(finding->bytes)));
    json_object_set_new(object, "graph_id",
                        json_known(finding->graph ? finding->graph->id : UNKNOWN));
    json_object_set_new(object, "node_ids", node_ids);
    return object;
}

static json_t *receipt_json(const struct trace *trace)
{
    static const char *const keys[] = {"command", "executable", "executable_sha256", "script",
                                       "script_sha256"};
    json_t *receipt = json_object();
    for (size_t i = 0; i < ARRAY_COUNT(keys); i++)
        json_object_set_new(receipt, keys[i], json_text(trace_meta(trace, keys[i])));
    return receipt;
}

json_t *findings_json(const struct findings *findings)
{
    const struct trace *trace = findings->step->trace;
    json_t *items = json_array();
    for (size_t i = 0; i < findings->count; i++)
        json_array_append_new(items, finding_json(&findings->items[i]));
    json_t *required = json_array();
    for (size_t i = 0; i < findings->required_count; i++)
        json_array_append_new(required, json_text(findings->required_globs[i]));

    json_t *object = json_object();
    json_object_set_new(object, "trace", json_text(trace->path));
    json_object_set_new(object, "receipt", receipt_json(trace));
    json_object_set_new(object, "step", step_json(findings->step));
    json_object_set_new(object, "eager",
                        json_pack("{so so}", "runs", json_known(findings->eager_runs), "gpu_ns",
                                  json_known(findings->eager_ns)));
    json_object_set_new(object, "replayed",
                        json_pack("{so so}", "replays", json_known(findings->replays), "gpu_ns",
                                  json_known(findings->replayed_ns)));
    json_object_set_new(object, "required", required);
    json_object_set_new(object, "findings", items);
    json_object_set_new(object, "caveats", caveats_json(trace));
    return object;
}
