#include "model/step/stalls.h"

#include "base/key_table.h"
#include "base/sort.h"

#include <stdlib.h>

enum {
    /* A time slice lasted about 2.4 ms on an H200. */
    LEAST_STALL_NS = 1000 * 1000,

    /* Fewer may depend on their data, as attention and its reduction do. */
    LEAST_STALLED_FUNCTIONS = 3,
};

/* By how much a step's other work may exceed the median, as it does in a larger batch. */
static const double usual_ratio = 1.25;

struct kernel_runs {
    double short_count, short_ns;
    size_t long_step_count;
    size_t last_long_step; /* from 1 */
};

struct long_run {
    const struct node *node;
    size_t step;
    double duration_ns, charged_ns;
};

struct judged_step {
    double weight, charged_ns;
};

struct stall_sums stall_sums_make(const struct trace *trace)
{
    return (struct stall_sums){memory_array(trace->node_count, sizeof(struct kernel_runs))};
}

static void run_add(struct stall_sums *sums, const struct busy_interval *interval)
{
    const struct node *node = interval->execution->node;
    struct kernel_runs *runs = &sums->kernels[node->index];
    if (interval->duration_ns < LEAST_STALL_NS) {
        runs->short_count++;
        runs->short_ns += (double)interval->duration_ns;
        return;
    }
    APPEND(sums->long_runs, sums->long_run_count, sums->long_run_capacity) = (struct long_run){
        node, sums->step_count, (double)interval->duration_ns, interval->charged_ns};
    runs->long_step_count += runs->last_long_step != sums->step_count + 1;
    runs->last_long_step = sums->step_count + 1;
}

/* A collective waits for other ranks, and a copy's speed depends on its link. */
static bool has_steady_duration(const struct node *node)
{
    return node->kernel && !node->kernel->varies && !node_is_collective(node);
}

void stall_sums_add(struct stall_sums *sums, const struct busy *busy, double weight)
{
    for (size_t i = 0; i < busy->interval_count; i++)
        if (busy->intervals[i].is_estimate)
            return;
    double charged_ns = 0;
    for (size_t i = 0; i < busy->interval_count; i++) {
        const struct busy_interval *interval = &busy->intervals[i];
        charged_ns += interval->charged_ns;
        if (interval->execution && interval->duration_ns > 0 &&
            has_steady_duration(interval->execution->node))
            run_add(sums, interval);
    }
    APPEND(sums->steps, sums->step_count, sums->step_capacity) =
        (struct judged_step){weight, charged_ns};
}

/* The part of its charged time that the kernel's usual runs lack; 0 if it is no stall. */
static double excess_ns(const struct stall_sums *sums, const struct long_run *run)
{
    const struct kernel_runs *runs = &sums->kernels[run->node->index];
    if (runs->short_count < 2 || 2 * runs->long_step_count >= sums->step_count)
        return 0;
    double more_ns = run->duration_ns - runs->short_ns / runs->short_count;
    return more_ns >= LEAST_STALL_NS ? run->charged_ns * more_ns / run->duration_ns : 0;
}

/* Each step's time without its stalls. The caller frees it. */
static int64_t *unstalled_times_create(const struct stall_sums *sums)
{
    int64_t *times_ns = memory_array(sums->step_count, sizeof *times_ns);
    for (size_t i = 0; i < sums->step_count; i++)
        times_ns[i] = known_round(sums->steps[i].charged_ns);
    for (size_t i = 0; i < sums->long_run_count; i++)
        times_ns[sums->long_runs[i].step] -= known_round(excess_ns(sums, &sums->long_runs[i]));
    return times_ns;
}

static double median_unstalled_ns(const struct stall_sums *sums)
{
    int64_t *times_ns = unstalled_times_create(sums);
    qsort(times_ns, sums->step_count, sizeof *times_ns, integer_compare);
    double median_ns = (double)times_ns[sums->step_count / 2];
    free(times_ns);
    return median_ns;
}

double stalled_ns_of(const struct stall_sums *sums)
{
    if (sums->long_run_count == 0)
        return 0;
    int64_t *unstalled_ns = unstalled_times_create(sums);
    double most_ns = usual_ratio * median_unstalled_ns(sums), stalled_ns = 0, weight = 0;
    struct key_table functions = {0};
    for (size_t i = 0; i < sums->long_run_count; i++) {
        const struct long_run *run = &sums->long_runs[i];
        double ns = excess_ns(sums, run);
        if (ns == 0 || (double)unstalled_ns[run->step] > most_ns)
            continue;
        stalled_ns += sums->steps[run->step].weight * ns;
        key_table_index(&functions, hash_number(0, (uint64_t)run->node->kernel->function->id));
    }
    for (size_t i = 0; i < sums->step_count; i++)
        weight += sums->steps[i].weight;
    bool is_spread = functions.count >= LEAST_STALLED_FUNCTIONS;
    key_table_free(&functions);
    free(unstalled_ns);
    return is_spread ? round(stalled_ns / weight) : 0;
}

void stall_sums_free(struct stall_sums *sums)
{
    free(sums->kernels);
    free(sums->long_runs);
    free(sums->steps);
}
