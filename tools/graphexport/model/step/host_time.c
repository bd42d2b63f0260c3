#include "model/step/host_time.h"

#include "trace/query.h"

#include <math.h>
#include <stdlib.h>

extern const char model_step_sql_idle_runs_sql[];

enum {
    MAX_ROWS = 100000 /* of each table */
};

/* A scope's runs that launched no GPU work. */
struct idle {
    int64_t runs;
    double host_ns;
};

/* By node index. Rows that cannot be read leave runs unfound. The caller frees it. */
static struct idle *idles_create(const struct trace *trace)
{
    struct idle *idles = memory_array(trace->node_count, sizeof *idles);
    struct query query = query_begin(trace, model_step_sql_idle_runs_sql);
    query_bind(&query, 1, MAX_ROWS);
    while (query_next(&query)) {
        const struct node *scope = trace_node(trace, query_integer(&query, 0));
        if (scope)
            idles[scope->index] = (struct idle){query_integer(&query, 1), query_real(&query, 2)};
    }
    query_end(&query, &(struct error){""});
    return idles;
}

static struct host_time scope_host_time(const struct step *step, const struct node *scope,
                                        struct idle idle)
{
    double host_ns = known_real(scope->stats.host_ns);
    int64_t runs = step_closed_runs(step, scope);
    int64_t captures = step_capture_runs(step, scope);
    if (isnan(host_ns) || runs <= 0)
        return (struct host_time){NAN, false};
    bool are_captures_found = captures > 0 && captures < runs && idle.runs == captures;
    if (are_captures_found) {
        host_ns -= idle.host_ns;
        runs -= captures;
    }
    return (struct host_time){host_ns / (double)runs * step_runs(step, scope),
                              captures > 0 && !are_captures_found};
}

struct host_time *host_times_create(const struct step *step)
{
    const struct trace *trace = step->trace;
    struct host_time *times = memory_array(trace->node_count, sizeof *times);
    struct idle *idles = NULL;
    for (size_t i = 0; i < trace->node_count; i++) {
        const struct node *node = &trace->nodes[i];
        if (node->graph->id != 0 || !step_has(step, node)) {
            times[i].ns = NAN;
        } else if (!node_is_scope(node)) {
            times[i].ns = known_real(node->stats.host_ns) * step_scale(step, node);
        } else {
            if (!idles && step_capture_runs(step, node) > 0)
                idles = idles_create(trace);
            times[i] = scope_host_time(step, node, idles ? idles[i] : (struct idle){0});
        }
    }
    free(idles);
    return times;
}
