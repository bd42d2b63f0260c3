#include "model/step/scope_runs.h"

#include <stdlib.h>

int64_t query_time_ns(const struct query *query, int column, int64_t min_ns)
{
    int64_t ns = query_integer(query, column);
    return ns >= min_ns && ns <= STEP_MAX_NS ? ns : UNKNOWN;
}

bool scope_runs_load(struct scope_runs *runs, const struct trace *trace, struct error *err)
{
    *runs = (struct scope_runs){0};
    int64_t *parent_ids = NULL;
    size_t capacity = 0, parent_count = 0, parent_capacity = 0;
    struct query query =
        query_begin(trace, "SELECT id, node_id, parent_run_id, thread_id, start_ns, duration_ns "
                           "FROM scope_run_rows ORDER BY id");
    while (query_next(&query)) {
        const struct node *scope = query_node(&query, 1);
        if (!scope || !node_is_scope(scope))
            continue;
        int64_t start_ns = query_time_ns(&query, 4, -STEP_MAX_NS);
        APPEND(parent_ids, parent_count, parent_capacity) = query_integer(&query, 2);
        APPEND(runs->items, runs->count, capacity) = (struct scope_run){
            .id = query_integer(&query, 0),
            .scope = scope,
            .thread = query_integer(&query, 3),
            .start_ns = start_ns,
            .end_ns = end_ns_of(start_ns, query_time_ns(&query, 5, 0)),
        };
    }
    /* A parent that is no shallower is refused, which bounds every walk towards the root. */
    for (size_t i = 0; i < runs->count; i++) {
        struct scope_run *run = &runs->items[i];
        const struct scope_run *parent = scope_run_find(runs, parent_ids[i]);
        if (parent && parent < run && parent->scope->depth < run->scope->depth)
            run->parent = parent;
    }
    free(parent_ids);
    return query_end(&query, err);
}

void scope_runs_free(struct scope_runs *runs)
{
    free(runs->items);
    free(runs->timeline);
}

size_t scope_runs_lower_bound(const struct scope_runs *runs, int64_t id)
{
    size_t low = 0, high = runs->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (runs->items[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct scope_run *scope_run_find(const struct scope_runs *runs, int64_t id)
{
    if (runs->count == 0 || id < runs->items->id)
        return NULL;
    uint64_t index = (uint64_t)id - (uint64_t)runs->items->id; /* right unless ids have gaps */
    if (index >= runs->count || runs->items[index].id != id)
        index = scope_runs_lower_bound(runs, id);
    return index < runs->count && runs->items[index].id == id ? &runs->items[index] : NULL;
}

bool scope_run_is_within(const struct scope_run *run, int64_t outer_id)
{
    while (run && run->id != outer_id)
        run = run->parent;
    return run;
}

static int by_start(const void *left_item, const void *right_item)
{
    const struct scope_run *left = *(const struct scope_run *const *)left_item;
    const struct scope_run *right = *(const struct scope_run *const *)right_item;
    return ORDER_BY(COMPARE(left->start_ns, right->start_ns), COMPARE(left, right));
}

void scope_runs_index(struct scope_runs *runs, const bool *has_work)
{
    enum {
        THREAD_SLOTS = 4096 /* ids are small; threads that share a slot are kept together */
    };
    bool launches[THREAD_SLOTS] = {0}, any_launches = false, is_sorted = true;
    for (size_t i = 0; i < runs->count; i++)
        if (has_work[i])
            any_launches = launches[(uint64_t)runs->items[i].thread % THREAD_SLOTS] = true;

    runs->timeline = memory_array(runs->count, sizeof *runs->timeline);
    int64_t last_ns = UNKNOWN;
    for (const struct scope_run *run = runs->items; run < runs->items + runs->count; run++) {
        if (!is_known(run->start_ns) ||
            (any_launches && !launches[(uint64_t)run->thread % THREAD_SLOTS]))
            continue;
        runs->timeline[runs->timeline_count++] = run;
        is_sorted &= run->start_ns >= last_ns;
        last_ns = run->start_ns;
    }
    if (!is_sorted)
        qsort(runs->timeline, runs->timeline_count, sizeof *runs->timeline, by_start);
}

const struct scope_run *scope_run_at(const struct scope_runs *runs, int64_t ns, int64_t *until_ns)
{
    size_t low = 0, high = runs->timeline_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (runs->timeline[middle]->start_ns <= ns)
            low = middle + 1;
        else
            high = middle;
    }
    *until_ns = low < runs->timeline_count ? runs->timeline[low]->start_ns : INT64_MAX;
    const struct scope_run *run = low > 0 ? runs->timeline[low - 1] : NULL;
    while (run && is_known(run->end_ns) && run->end_ns <= ns)
        run = run->parent;
    if (run)
        *until_ns = earlier_ns(*until_ns, run->end_ns);
    return run;
}
