#include "model/layers/step_launches.h"

#include "base/hash.h"

#include <stdlib.h>

struct step_launches step_launches_begin(const struct trace *trace)
{
    return (struct step_launches){
        .eager = query_begin(trace, "SELECT id, node_id, stream_id, duration_ns, bytes "
                                    "FROM execution_rows WHERE id BETWEEN ?1 AND ?2 "
                                    "AND launch_id IS NULL ORDER BY id"),
        .replays = query_begin(trace, "SELECT id, node_id, first_execution_id, last_execution_id "
                                      "FROM launch_rows WHERE id BETWEEN ?1 AND ?2 ORDER BY id"),
    };
}

/* NULL if the row is refused, or lies outside graph 0 or the step. */
static struct launched *row_take(struct step_launches *launches, struct query *query,
                                 enum run_table table)
{
    const struct node *node = query_node(query, 1);
    int64_t offset;
    if (!node || node->graph->id != 0 || node_is_scope(node) ||
        __builtin_sub_overflow(query_integer(query, 0), launches->first_ids[table], &offset))
        return NULL;
    struct launched *item = &APPEND(launches->items, launches->count, launches->capacity);
    *item = (struct launched){node, table, offset, UNKNOWN, UNKNOWN, UNKNOWN};
    return item;
}

static int64_t amount_or_unknown(int64_t amount)
{
    return amount < 0 ? UNKNOWN : amount;
}

static void eager_take(struct step_launches *launches, int64_t first_id, int64_t last_id)
{
    if (first_id > last_id)
        return;
    struct query *query = &launches->eager;
    query_bind(query, 1, first_id);
    query_bind(query, 2, last_id);
    while (launches->count <= MAX_STEP_WORK && query_next(query)) {
        struct launched *item = row_take(launches, query, RUNS_EAGER);
        if (!item)
            continue;
        item->stream = query_integer(query, 2);
        item->duration_ns = amount_or_unknown(query_integer(query, 3));
        if (item->node->transfer)
            item->bytes = amount_or_unknown(
                known_or(query_integer(query, 4), item->node->transfer->size_bytes));
    }
}

void step_launches_read(struct step_launches *launches, const struct step_span *span)
{
    launches->count = 0;
    launches->first_ids[RUNS_EAGER] = span->executions.first;
    launches->first_ids[RUNS_REPLAYS] = span->launches.first;
    struct query *query = &launches->replays;
    query_bind(query, 1, span->launches.first);
    query_bind(query, 2, span->launches.last);
    int64_t next_id = span->executions.first, last_id = span->executions.last;
    while (launches->count <= MAX_STEP_WORK && query_next(query)) {
        /* The ids that a replay reserved for its nodes are skipped unread. */
        int64_t first_id = query_integer(query, 2), end_id = known_add(query_integer(query, 3), 1);
        if (first_id > next_id) {
            eager_take(launches, next_id, first_id <= last_id ? first_id - 1 : last_id);
            next_id = first_id;
        }
        const struct launched *item = row_take(launches, query, RUNS_REPLAYS);
        const struct graph *graph = item ? item->node->target : NULL;
        if (graph && end_id > next_id && (uint64_t)end_id - (uint64_t)first_id <= graph->node_count)
            next_id = end_id;
    }
    eager_take(launches, next_id, last_id);
    if (launches->count > MAX_STEP_WORK || query->failure || launches->eager.failure)
        launches->count = 0;
}

uint64_t step_launches_hash(const struct step_launches *launches)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < launches->count; i++) {
        const struct launched *item = &launches->items[i];
        int64_t key[] = {item->node->id, item->table, item->offset, item->stream};
        hash = hash_bytes(hash, key, sizeof key);
    }
    return hash;
}

bool step_launches_end(struct step_launches *launches, struct error *err)
{
    free(launches->items);
    bool succeeded = query_end(&launches->eager, err);
    return query_end(&launches->replays, err) && succeeded;
}
