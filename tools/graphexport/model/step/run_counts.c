#include "model/step/run_counts.h"

struct counter {
    struct call_sums *calls;
    const struct step_run *run;
    double weight;
};

/* `host_ns` and `bytes` may be UNKNOWN. */
static void run_count(const struct counter *counter, const struct node *launch,
                      const struct node *node, int64_t host_ns, int64_t bytes)
{
    struct call_sum *sum = call_sum_of(counter->calls, launch, node);
    if (!sum)
        return;
    sum->runs += counter->weight;
    sum->host_ns += counter->weight * (double)known_or(host_ns, 0);
    sum->has_host_time |= is_known(host_ns);
    sum->bytes += counter->weight * (double)known_or(bytes, 0);
    sum->has_bytes |= is_known(bytes);
}

static void operator_count(const struct counter *counter, const struct execution *work)
{
    struct call_sum *sum = call_sum_of(counter->calls, NULL, work->node);
    if (sum)
        operator_sum_add(&sum->operators, work->operator_call, counter->weight);
}

static void executions_count(const struct counter *counter, const struct node *launch,
                             const struct execution *executions, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct execution *work = &executions[i];
        run_count(counter, launch, work->node, UNKNOWN, work->bytes);
        if (!launch && work->node->operator_varies && work->operator_call)
            operator_count(counter, work);
    }
}

static void scope_runs_count(const struct counter *counter)
{
    const struct step_span *span = counter->run->span;
    const struct scope_runs *runs = &counter->run->scope_runs;
    for (size_t i = scope_runs_lower_bound(runs, span->scope_runs.first);
         i < runs->count && runs->items[i].id <= span->scope_runs.last; i++) {
        const struct scope_run *run = &runs->items[i];
        if (span->kind->source != SOURCE_SCOPE || scope_run_is_within(run, span->scope_run_id))
            run_count(counter, NULL, run->scope,
                      is_known(run->end_ns) ? run->end_ns - run->start_ns : UNKNOWN, UNKNOWN);
    }
    const struct scope_run *own = scope_run_find(runs, span->scope_run_id);
    for (size_t i = 0; i < runs->sum_count; i++) {
        const struct summed_runs *summed = &runs->sums[i];
        if (span->kind->source == SOURCE_SCOPE && !(own && summed_runs_are_within(summed, own)))
            continue;
        struct call_sum *sum = call_sum_of(counter->calls, NULL, summed->scope);
        if (!sum)
            continue;
        sum->runs += counter->weight * (double)summed->runs;
        sum->host_ns += counter->weight * (double)summed->host_ns;
        sum->has_host_time = true;
    }
}

static void launch_indices_set(const struct counter *counter)
{
    const struct step_run *run = counter->run;
    for (size_t eager = 0, replay = 0; eager + replay < run->execution_count + run->launch_count;) {
        size_t index = eager + replay + 1;
        bool is_eager = replay == run->launch_count ||
                        (eager < run->execution_count &&
                         run->executions[eager].id < run->launches[replay].first_execution_id);
        struct call_sum *sum =
            call_sum_of(counter->calls, NULL,
                        is_eager ? run->executions[eager++].node : run->launches[replay++].node);
        if (sum && (sum->launch_index == 0 || index < sum->launch_index))
            sum->launch_index = index;
    }
}

void runs_count(struct call_sums *calls, const struct host_timeline *host, double weight)
{
    const struct step_run *run = host->run;
    const struct counter *counter = &(struct counter){calls, run, weight};
    scope_runs_count(counter);
    launch_indices_set(counter);
    executions_count(counter, NULL, run->executions, run->execution_count);
    for (size_t i = 0; i < run->host_call_count; i++)
        run_count(counter, NULL, run->host_calls[i].node, run->host_calls[i].duration_ns,
                  run->host_calls[i].bytes);
    for (size_t i = 0; i < run->launch_count; i++) {
        const struct launch *launch = &run->launches[i];
        int64_t return_ns = host->replay_return_ns[i];
        run_count(counter, NULL, launch->node,
                  is_known(return_ns) ? later_ns(return_ns - launch->host_ns, 0) : UNKNOWN,
                  UNKNOWN);
        executions_count(counter, launch->node, launch->executions, launch->execution_count);
        struct replay_sums *replay = replay_sums_of(counter->calls, launch->node, launch->graph);
        if (!replay)
            continue;
        replay->replays += counter->weight;
        replay->unmeasured_replays += launch->execution_count == 0 ? counter->weight : 0;
    }
}
