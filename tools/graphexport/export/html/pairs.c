#include "export/html/pairs.h"

static double side_ns(const struct instance *instance, enum side_name side)
{
    return instance->work[side] ? instance->runs * instance->work[side]->time.ns : 0;
}

/* `changes` is the JSON of `list`. */
static void effects_add(json_t *changes, const struct change_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        json_t *nodes = json_object_get(json_array_get(changes, i), "nodes");
        size_t index = 0;
        for (const struct instance *instance = list->items[i].first; instance;
             instance = instance->next) {
            double effect_ns = side_ns(instance, SIDE_B) - side_ns(instance, SIDE_A);
            json_object_set_new(json_array_get(nodes, index++), "effect_ns",
                                json_known(instance->edge ? UNKNOWN : known_round(effect_ns)));
        }
    }
}

json_t *diff_with_pairs_json(const struct diff *diff)
{
    json_t *object = diff_json(diff);
    effects_add(json_object_get(object, "changes"), &diff->changes);
    effects_add(json_object_get(object, "times"), &diff->times);

    json_t *pairs = json_array();
    const struct diff_input *after = &diff->sides[SIDE_B];
    for (size_t i = 0; i < after->work_count; i++) {
        const struct work *work = &after->work[i];
        if (work->match)
            json_array_append_new(pairs, json_pack("[oo]", json_known(work->match->node->id),
                                                   json_known(work->node->id)));
    }
    json_object_set_new(object, "pairs", pairs);
    return object;
}
