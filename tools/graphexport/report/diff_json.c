#include "analysis/diff/diff.h"
#include "base/rate.h"
#include "report/caveats.h"

#include <math.h>

static json_t *nanoseconds_json(double ns)
{
    return json_known(known_round(ns));
}

static json_t *sides_json(json_t *before, json_t *after)
{
    return json_pack("{so so}", "before", before, "after", after);
}

static json_t *work_id_json(const struct work *work)
{
    return json_known(work ? work->node->id : UNKNOWN);
}

static json_t *instance_json(const struct instance *instance)
{
    json_t *object =
        sides_json(work_id_json(instance->work[SIDE_A]), work_id_json(instance->work[SIDE_B]));
    if (instance->edge)
        json_object_set_new(object, "src", json_integer(instance->edge->src->id));
    return object;
}

static json_t *change_json(const struct change *change)
{
    json_t *nodes = json_array();
    for (const struct instance *instance = change->first; instance; instance = instance->next)
        json_array_append_new(nodes, instance_json(instance));

    json_t *object = json_object();
    json_object_set_new(object, "kind", json_string(change_kind_name(change->kind)));
    json_object_set_new(object, "text", json_text(change->text));
    json_object_set_new(object, "op", json_text(*change->op ? change->op : NULL));
    json_object_set_new(object, "count", json_rate(change->first ? change->runs : NAN));
    json_object_set_new(object, "scope", json_text(change->scope));
    json_object_set_new(object, "layers", json_text(change->layers));
    json_object_set_new(object, "detail", json_text(change->detail));
    json_object_set_new(object, "effect_ns", nanoseconds_json(change_effect_ns(change)));
    json_object_set_new(object, "gpu_ns",
                        sides_json(nanoseconds_json(change->gpu_ns[SIDE_A]),
                                   nanoseconds_json(change->gpu_ns[SIDE_B])));
    json_object_set_new(object, "timing",
                        sides_json(json_string(timing_name(change->timing[SIDE_A])),
                                   json_string(timing_name(change->timing[SIDE_B]))));
    json_object_set_new(object, "nodes", nodes);
    return object;
}

static json_t *changes_json(const struct change_list *list)
{
    json_t *changes = json_array();
    for (size_t i = 0; i < list->count; i++)
        json_array_append_new(changes, change_json(&list->items[i]));
    return changes;
}

static json_t *totals_json(const struct diff *diff, enum total_kind kind)
{
    json_t *totals = json_array();
    for (size_t i = 0; i < diff->total_count; i++) {
        const struct total *total = &diff->totals[i];
        if (total->kind == kind)
            json_array_append_new(totals, json_pack("{so so so}", "name", json_text(total->name),
                                                    "before", json_rate(total->amounts[SIDE_A]),
                                                    "after", json_rate(total->amounts[SIDE_B])));
    }
    return totals;
}

static json_t *side_json(const struct diff_input *side)
{
    json_t *object = json_object();
    json_object_set_new(object, "trace", json_text(side->trace->path));
    json_object_set_new(object, "description", json_text(side->description));
    json_object_set_new(object, "timing", json_string(timing_name(side->timing)));
    json_object_set_new(object, "timed_steps", json_integer((json_int_t)side->timed_steps));
    json_object_set_new(object, "repeats", json_integer(side->repeats));
    json_object_set_new(object, "warm_up_runs", json_known(side->warm_up_runs));
    json_object_set_new(object, "time_share", json_finite(step_time_share(side->step)));
    json_object_set_new(object, "step", step_json(side->step));
    json_object_set_new(object, "caveats", caveats_json(side->trace));
    return object;
}

static json_t *measure_json(const struct diff *diff, enum step_measure measure)
{
    struct time_shift shift = diff_time_shift(diff, measure);
    json_t *object = sides_json(nanoseconds_json(diff->sides[SIDE_A].times[measure].ns),
                                nanoseconds_json(diff->sides[SIDE_B].times[measure].ns));
    json_object_set_new(object, "noise", nanoseconds_json(shift.noise_ns));
    json_object_set_new(object, "slowdown_percent", json_finite(100 * shift.ratio));
    return object;
}

json_t *diff_json(const struct diff *diff)
{
    json_t *object = sides_json(side_json(&diff->sides[SIDE_A]), side_json(&diff->sides[SIDE_B]));
    json_object_set_new(object, "same_structure", json_boolean(diff->changes.count == 0));
    json_object_set_new(object, "too_slow",
                        isnan(diff->max_slowdown) ? json_null()
                                                  : json_boolean(diff_is_too_slow(diff)));
    json_object_set_new(object, "aligned_by", json_string(diff->by_ops ? "op" : "scope"));
    json_object_set_new(object, "mixes_timings", json_boolean(diff_mixes_timings(diff)));
    json_object_set_new(object, "summed_ns", measure_json(diff, STEP_SUMMED));
    json_object_set_new(object, "elapsed_ns", measure_json(diff, STEP_ELAPSED));
    json_object_set_new(object, "changes", changes_json(&diff->changes));
    json_object_set_new(object, "times", changes_json(&diff->times));
    json_object_set_new(object, "edges",
                        diff->by_ops ? json_null()
                                     : json_pack("{sI sI}", "added", (json_int_t)diff->edges_added,
                                                 "removed", (json_int_t)diff->edges_removed));
    json_object_set_new(object, "ops", totals_json(diff, TOTAL_OPS));
    json_object_set_new(object, "casts", totals_json(diff, TOTAL_CASTS));
    json_object_set_new(object, "bytes", totals_json(diff, TOTAL_BYTES));
    json_object_set_new(object, "bytes_note", json_string(DIFF_ALLOCATION_NOTE));
    return object;
}
