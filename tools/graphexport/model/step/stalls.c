#include "model/step/stalls.h"

#include "base/key_table.h"
#include "base/sort.h"

#include <stdlib.h>

enum {
    /* A time slice lasted about 2.4 ms on an H200. */
    LEAST_STALL_NS = 1000 * 1000,

    /* How many times as long as usual it makes a run. Data makes lesser differences. */
    LEAST_STALL_RATIO = 10,

    /* The program has a time slice of its own between two stalls. */
    LEAST_SLICE_NS = 500 * 1000,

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
    int64_t start_ns, duration_ns;
    double charged_ns;
    double excess_ns; /* the part of that which is a stall; set by stalled_ns_of() */
};

struct judged_step {
    double weight;
    int64_t own_ns; /* its charged time; stalled_ns_of() takes its stalls off */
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
    APPEND(sums->long_runs, sums->long_run_count, sums->long_run_capacity) =
        (struct long_run){node, sums->step_count, interval->execution->start_ns,
                          interval->duration_ns, interval->charged_ns};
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
        (struct judged_step){weight, known_round(charged_ns)};
}

/* The part of its charged time that the kernel's usual runs lack; 0 if it is not that unusual. */
static double excess_ns(const struct stall_sums *sums, const struct long_run *run)
{
    const struct kernel_runs *runs = &sums->kernels[run->node->index];
    if (runs->short_count < 2 || 2 * runs->long_step_count >= sums->step_count)
        return 0;
    double ns = (double)run->duration_ns, usual_ns = runs->short_ns / runs->short_count;
    bool is_unusual = ns >= usual_ns + LEAST_STALL_NS && ns >= LEAST_STALL_RATIO * usual_ns;
    return is_unusual ? run->charged_ns * (ns - usual_ns) / ns : 0;
}

static int by_start(const void *left_item, const void *right_item)
{
    const struct long_run *left = left_item, *right = right_item;
    return ORDER_BY(COMPARE(left->start_ns, right->start_ns), COMPARE(left->node, right->node));
}

/* Runs that overlap may share one stall. */
static void excesses_set(struct stall_sums *sums)
{
    qsort(sums->long_runs, sums->long_run_count, sizeof *sums->long_runs, by_start);
    struct long_run *last = NULL; /* that was unusual */
    for (size_t i = 0; i < sums->long_run_count; i++) {
        struct long_run *run = &sums->long_runs[i];
        run->excess_ns = excess_ns(sums, run);
        if (run->excess_ns == 0)
            continue;
        double apart_ns =
            last ? (double)run->start_ns - (double)last->start_ns - (double)last->duration_ns : NAN;
        if (last && fabs(apart_ns) < LEAST_SLICE_NS)
            last->excess_ns = run->excess_ns = 0;
        last = run;
    }
}

static int64_t median_own_ns(const struct stall_sums *sums)
{
    int64_t *times_ns = memory_array(sums->step_count, sizeof *times_ns);
    for (size_t i = 0; i < sums->step_count; i++)
        times_ns[i] = sums->steps[i].own_ns;
    qsort(times_ns, sums->step_count, sizeof *times_ns, integer_compare);
    int64_t median_ns = times_ns[sums->step_count / 2];
    free(times_ns);
    return median_ns;
}

double stalled_ns_of(struct stall_sums *sums)
{
    if (sums->long_run_count == 0)
        return 0;
    excesses_set(sums);
    for (size_t i = 0; i < sums->long_run_count; i++)
        sums->steps[sums->long_runs[i].step].own_ns -= known_round(sums->long_runs[i].excess_ns);
    double most_ns = usual_ratio * (double)median_own_ns(sums), stalled_ns = 0, weight = 0;
    struct key_table functions = {0};
    for (size_t i = 0; i < sums->long_run_count; i++) {
        const struct long_run *run = &sums->long_runs[i];
        if (run->excess_ns == 0 || (double)sums->steps[run->step].own_ns > most_ns)
            continue;
        stalled_ns += sums->steps[run->step].weight * run->excess_ns;
        key_table_index(&functions, hash_number(0, (uint64_t)run->node->kernel->function->id));
    }
    for (size_t i = 0; i < sums->step_count; i++)
        weight += sums->steps[i].weight;
    bool is_spread = functions.count >= LEAST_STALLED_FUNCTIONS;
    key_table_free(&functions);
    return is_spread ? round(stalled_ns / weight) : 0;
}

void stall_sums_free(struct stall_sums *sums)
{
    free(sums->kernels);
    free(sums->long_runs);
    free(sums->steps);
}
