#include "export/html/durations.h"

#include "base/hash.h"
#include "trace/query.h"

#include <stdlib.h>

extern const char export_html_durations_sql[];

enum {
    STRETCH_COUNT = 512,
    STRETCH_ROWS = 1024,
    KEPT_IN_ALL = 200000,
    MIN_PER_NODE = 4,
    MAX_PER_NODE = 256,
};

/* A pseudo-random number below `limit`. */
static uint64_t number_draw(struct durations *durations, uint64_t limit)
{
    return hash_number(0, ++durations->draw_count) % limit;
}

/* Reservoir sampling: each duration that was offered is equally likely to be kept. */
static void duration_offer(struct durations *durations, const struct node *node,
                           int64_t duration_ns)
{
    size_t seen = durations->seen[node->index]++;
    size_t slot = seen < durations->per_node ? seen : number_draw(durations, seen + 1);
    if (slot < durations->per_node)
        durations->kept_ns[node->index * durations->per_node + slot] = duration_ns;
}

/* Returns the id of the last row that it read, or `first_id` - 1. */
static int64_t stretch_read(struct durations *durations, struct query *query, int64_t first_id)
{
    int64_t last_id = first_id - 1;
    query_bind(query, 1, first_id);
    while (query_next(query)) {
        last_id = query_integer(query, 0);
        const struct node *node = trace_node(query->trace, query_integer(query, 1));
        int64_t duration_ns = query_integer(query, 2);
        if (node && duration_ns >= 0)
            duration_offer(durations, node, duration_ns);
    }
    return last_id;
}

/* Each stretch starts at random in its part of the ids, so as not to fall into step with a program
 * that repeats. In a short run they join, and cover it all. */
static bool stretches_read(struct durations *durations, const struct trace *trace, int64_t first_id,
                           int64_t last_id, struct error *err)
{
    int64_t part_ids = (last_id - first_id) / STRETCH_COUNT + 1;
    uint64_t leeway = part_ids > STRETCH_ROWS ? (uint64_t)(part_ids - STRETCH_ROWS) : 0;
    struct query query = query_begin(trace, export_html_durations_sql);
    query_bind(&query, 2, STRETCH_ROWS);
    int64_t read_id = first_id - 1;
    for (int64_t part = 0; part < STRETCH_COUNT && read_id < last_id; part++) {
        int64_t start_id = first_id + part * part_ids + (int64_t)number_draw(durations, leeway + 1);
        read_id = stretch_read(durations, &query, start_id > read_id ? start_id : read_id + 1);
    }
    return query_end(&query, err);
}

static size_t per_node_choose(const struct trace *trace)
{
    size_t timed_count = 1;
    for (size_t i = 0; i < trace->node_count; i++)
        timed_count += trace->nodes[i].stats.timed_count > 0;
    size_t share = KEPT_IN_ALL / timed_count;
    return share < MIN_PER_NODE ? MIN_PER_NODE : share > MAX_PER_NODE ? MAX_PER_NODE : share;
}

bool durations_load(struct durations *durations, const struct trace *trace, struct error *err)
{
    size_t per_node = per_node_choose(trace);
    *durations = (struct durations){
        .per_node = per_node,
        .seen = memory_array(trace->node_count, sizeof *durations->seen),
        .kept_ns = memory_array(trace->node_count, per_node * sizeof *durations->kept_ns),
    };
    int64_t first_id;
    int64_t last_id;
    if (!query_one_integer(trace, "SELECT min(id) FROM executions", &first_id, err) ||
        !query_one_integer(trace, "SELECT max(id) FROM executions", &last_id, err))
        return false;
    bool has_sane_ids = first_id >= 0 && last_id >= first_id && last_id < INT64_MAX / 2;
    return !has_sane_ids || stretches_read(durations, trace, first_id, last_id, err);
}

void durations_free(struct durations *durations)
{
    free(durations->seen);
    free(durations->kept_ns);
}

json_t *durations_json(const struct durations *durations, const struct node *node)
{
    size_t seen = durations->seen[node->index];
    if (seen == 0)
        return json_null();
    const int64_t *durations_ns = &durations->kept_ns[node->index * durations->per_node];
    json_t *list = json_array();
    for (size_t i = 0; i < seen && i < durations->per_node; i++)
        json_array_append_new(list, json_integer(durations_ns[i]));
    return list;
}
