#include "export/html/host_rows.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_SCOPE_RUNS = 50000
};

static json_t *place_json(const struct idle_time *time)
{
    if (!time->file)
        return json_null();
    char *place = memory_format("%s:%" PRId64, basename(time->file), known_or(time->line, 0));
    json_t *text = json_text(place);
    free(place);
    return text;
}

static json_t *idle_json(const struct step_profile *profile, const struct step_run *run,
                         int64_t origin_ns)
{
    const struct trace *trace = profile->steps->trace;
    json_t *rows = json_array();
    size_t count;
    struct idle_interval *all = step_idle_create(profile, run, &count);
    for (size_t i = 0; i < count; i++) {
        const struct idle_time *time = &all[i].time;
        json_array_append_new(rows, json_pack("[ooooso]",
                                              json_known(time->scope ? time->scope->id : UNKNOWN),
                                              json_known(trace->devices[all[i].device_index].id),
                                              json_known(all[i].start_ns - origin_ns),
                                              json_known(known_round(time->ns)),
                                              idle_cause_name(time->cause), place_json(time)));
    }
    free(all);
    return rows;
}

static void call_add(json_t *rows, const struct node *node, int64_t start_ns, int64_t duration_ns,
                     int64_t origin_ns)
{
    if (is_known(start_ns) && is_known(duration_ns))
        json_array_append_new(rows,
                              json_pack("[ooo]", json_known(node->id),
                                        json_known(start_ns - origin_ns), json_known(duration_ns)));
}

static json_t *calls_json(const struct step_run *run, int64_t origin_ns)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < run->host_call_count; i++) {
        const struct host_call *call = &run->host_calls[i];
        call_add(rows, call->node, call->start_ns, call->duration_ns, origin_ns);
    }
    for (size_t i = 0; i < run->launch_count; i++) {
        const struct launch *launch = &run->launches[i];
        call_add(rows, launch->node, launch->host_ns, launch->call_ns, origin_ns);
    }
    return rows;
}

/* Those that opened in the step. */
static json_t *scopes_json(const struct step_run *run, int64_t origin_ns)
{
    const struct scope_runs *runs = &run->scope_runs;
    json_t *rows = json_array();
    for (size_t i = scope_runs_lower_bound(runs, run->span->scope_runs.first);
         i < runs->count && runs->items[i].id <= run->span->scope_runs.last &&
         json_array_size(rows) < MAX_SCOPE_RUNS;
         i++) {
        const struct scope_run *own = &runs->items[i];
        if (is_known(own->start_ns) && is_known(own->end_ns))
            json_array_append_new(rows, json_pack("[oooo]", json_known(own->scope->id),
                                                  json_known(own->thread),
                                                  json_known(own->start_ns - origin_ns),
                                                  json_known(own->end_ns - own->start_ns)));
    }
    return rows;
}

size_t host_rows_add(json_t *timeline, const struct step_profile *profile,
                     const struct step_run *run, int64_t origin_ns)
{
    json_t *idle = idle_json(profile, run, origin_ns);
    json_t *calls = calls_json(run, origin_ns);
    json_t *scopes = scopes_json(run, origin_ns);
    size_t count = json_array_size(idle) + json_array_size(calls) + json_array_size(scopes);
    json_object_set_new(timeline, "idle", idle);
    json_object_set_new(timeline, "calls", calls);
    json_object_set_new(timeline, "scopes", scopes);
    return count;
}
