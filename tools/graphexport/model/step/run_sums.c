#include "model/step/run_sums.h"

#include "model/step/data_loss.h"
#include "trace/query.h"

#include <stdlib.h>

bool run_sums_load(struct run_sums *sums, const struct trace *trace, struct error *err)
{
    int64_t dropped_until_ns;
    if (!dropped_until_find(trace, &dropped_until_ns, err))
        return false;
    struct query query = query_begin(
        trace,
        "SELECT id, parent_run_id, node_id, duration_ns, start_ns FROM scope_runs ORDER BY id");
    size_t capacity = 0;
    while (query_next(&query)) {
        const struct node *scope = trace_node(trace, query_integer(&query, 2));
        if (!scope || !node_is_scope(scope)) {
            query_refuse(&query, "it holds a run of a scope that does not exist");
            break;
        }
        int64_t host_ns = query_integer(&query, 3);
        int64_t start_ns = query_integer(&query, 4); /* a reported brick has neither */
        APPEND(sums->runs, sums->count, capacity) = (struct run_sum){
            .id = query_integer(&query, 0),
            .parent_run_id = query_integer(&query, 1),
            .scope = scope,
            .host_ns = host_ns,
            .is_partial =
                is_known(start_ns) && (!is_known(host_ns) || start_ns <= dropped_until_ns),
        };
    }
    return query_end(&query, err);
}

static struct run_sum *run_find(const struct run_sums *sums, int64_t id)
{
    if (sums->count == 0 || id < sums->runs->id)
        return NULL;
    uint64_t guess = (uint64_t)id - (uint64_t)sums->runs->id; /* right unless ids have gaps */
    if (guess < sums->count && sums->runs[guess].id == id)
        return &sums->runs[guess];
    return bsearch(&id, sums->runs, sums->count, sizeof *sums->runs, integer_compare);
}

void run_sums_add(struct run_sums *sums, int64_t run_id, enum timing timing, int64_t gpu_ns)
{
    struct run_sum *run = run_find(sums, run_id);
    if (!run)
        return;
    run->timing |= timing;
    run->gpu_ns = known_add(run->gpu_ns, gpu_ns);
    run->is_partial |= !is_known(gpu_ns);
}

void run_sums_roll_up(struct run_sums *sums)
{
    for (size_t i = sums->count; i-- > 0;) {
        const struct run_sum *run = &sums->runs[i];
        if (run->parent_run_id < run->id)
            run_sums_add(sums, run->parent_run_id, run->timing,
                         run->is_partial ? UNKNOWN : run->gpu_ns);
    }
}
