#include "analysis/headroom/what_if.h"

#include "analysis/headroom/remedy.h"
#include "model/step/description.h"

#include <stdlib.h>

/* By node index: whether the glob matches it, or a scope around it. The caller frees it. */
static bool *matches_create(const struct trace *trace, const char *glob)
{
    bool *matches = memory_array(trace->node_count, sizeof *matches);
    for (size_t i = 0; i < trace->node_count; i++) {
        const struct node *node = &trace->nodes[i];
        matches[i] = (node->parent && matches[node->parent->index]) || node_matches(node, glob);
    }
    return matches;
}

/* Returns whether any work matches. */
static bool work_change(struct delay_edits *change, struct supposition *item,
                        const struct forecast *forecast, const bool *matches)
{
    bool has_match = false;
    for (size_t i = 0; i < forecast->work_count; i++) {
        const struct timed_work *work = &forecast->work[i];
        if (!matches[work->node->index] && !(work->launch && matches[work->launch->index]))
            continue;
        has_match = true;
        double busy_ns = forecast->measured_ns[work->run_delay];
        item->gpu_ns += work->weight * busy_ns;
        if (isinf(item->speedup))
            work_remove(change, forecast, work);
        else
            delay_edit(change, work->run_delay, busy_ns / item->speedup);
    }
    return has_match;
}

static void host_change(struct delay_edits *change, struct supposition *item,
                        const struct forecast *forecast, const bool *matches)
{
    for (size_t i = 0; i < forecast->part_count; i++) {
        const struct host_part *part = &forecast->parts[i];
        if (part->time.cause == IDLE_TRACER || !part->time.scope ||
            !matches[part->time.scope->index])
            continue;
        item->host_ns += forecast->stretches[part->stretch].weight * part->time.ns;
        delay_edit(change, part->delay, part->time.ns / item->speedup);
    }
    for (size_t i = 0; i < forecast->wait_count && isinf(item->speedup); i++) {
        const struct host_wait *wait = &forecast->waits[i];
        if (!wait->node || !matches[wait->node->index])
            continue;
        item->host_ns += wait->weight * wait->duration_ns;
        wait_remove(change, wait);
    }
}

static bool supposition_add(struct delay_edits *all, struct supposition *item,
                            const struct forecast *forecast, struct error *err)
{
    const struct step_profile *profile = forecast->profile;
    bool *matches = matches_create(profile->steps->trace, item->glob);
    size_t first = all->count;
    if (!work_change(all, item, forecast, matches) || isinf(item->speedup))
        host_change(all, item, forecast, matches);
    free(matches);
    if (all->count == first)
        return error_set(err, "--what-if '%s' matches no scope or kernel that takes time in %s; %s",
                         item->glob, step_description(profile->kind).text,
                         profile->has_whole_replays ? "its replays were timed only as a whole"
                                                    : "`graphexport tree` shows their names");
    item->saves_ns = round(forecast_saving_ns(
        forecast, &(struct delay_edits){&all->edits[first], all->count - first}));
    return true;
}

bool what_if_predict(struct what_if *what_if, const struct forecast *forecast, struct error *err)
{
    if (forecast->obstacle)
        return error_set(err, "cannot predict %s: %s",
                         step_description(forecast->profile->kind).text, forecast->obstacle);
    struct delay_edits all = {0};
    bool succeeded = true;
    for (size_t i = 0; i < what_if->count && succeeded; i++)
        succeeded = supposition_add(&all, &what_if->items[i], forecast, err);
    what_if->saves_ns = fmin(round(forecast_saving_ns(forecast, &all)), forecast->profile->wall_ns);
    what_if->wall_ns = forecast->profile->wall_ns - what_if->saves_ns;
    free(all.edits);
    return succeeded;
}
