#include "analysis/critical_path.h"

#include "base/sort.h"
#include "base/units.h"
#include "model/step/busy.h"
#include "model/step/description.h"
#include "model/step/expand.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MAX_OPERATIONS = 5000000
};

static bool size_check(const struct step_span *span, struct error *err)
{
    return span->execution_count <= MAX_OPERATIONS ||
           error_set(err,
                     "%s has %s operations, and a critical path is limited to %s: "
                     "choose a smaller step with --step or --graph",
                     step_description(span->kind).text, count_text(span->execution_count).text,
                     count_text(MAX_OPERATIONS).text);
}

static struct operation operation_make(const struct task *task, int64_t origin_ns)
{
    const struct execution *execution = task->execution;
    const struct launch *launch = task->launch;
    return (struct operation){
        .node = task->node,
        .launch = launch ? launch->node : NULL,
        .start_ns = is_known(task->start_ns) ? task->start_ns - origin_ns : UNKNOWN,
        .duration_ns = task->duration_ns,
        .busy_ns = task->busy_ns,
        .device = execution ? execution->device
                  : launch  ? launch->device
                            : UNKNOWN,
        .stream = execution ? execution->stream
                  : launch  ? launch->stream
                            : UNKNOWN,
        .slack_ns = task->slack_ns,
        .gap_ns = UNKNOWN,
        .gap_cause = IDLE_CAUSE_COUNT,
    };
}

/* Returns the first start. */
static int64_t elapsed_set(struct critical_path *path, const struct dag *dag)
{
    int64_t start_ns = UNKNOWN, end_ns = UNKNOWN;
    for (size_t i = 0; i < dag->task_count; i++) {
        const struct task *task = &dag->tasks[i];
        start_ns = earlier_ns(start_ns, task->start_ns);
        end_ns = later_ns(end_ns, end_ns_of(task->start_ns, task->duration_ns));
    }
    path->elapsed_ns = is_known(start_ns) ? end_ns - start_ns : UNKNOWN;
    return start_ns;
}

static int by_slack(const void *left_item, const void *right_item)
{
    const struct operation *left = left_item, *right = right_item;
    return ORDER_BY(COMPARE(left->slack_ns, right->slack_ns),
                    COMPARE(left->start_ns, right->start_ns),
                    COMPARE(left->node->id, right->node->id));
}

static void operations_list(struct critical_path *path, const struct dag *dag, size_t last,
                            int64_t origin_ns)
{
    const struct task *tasks = dag->tasks;
    bool *on_path = memory_array(dag->task_count, sizeof *on_path);
    for (size_t i = last; i != NO_TASK; i = tasks[i].previous) {
        on_path[i] = true;
        path->path_count += tasks[i].is_measured;
    }
    path->operations = memory_array(dag->task_count, sizeof *path->operations);
    struct operation *next = &path->operations[path->path_count];
    for (size_t i = last; i != NO_TASK; i = tasks[i].previous) {
        if (tasks[i].is_measured) {
            *--next = operation_make(&tasks[i], origin_ns);
            next->on_path = true;
        }
    }
    path->operation_count = path->path_count;
    for (size_t i = 0; i < dag->task_count; i++)
        if (tasks[i].is_measured && !on_path[i])
            path->operations[path->operation_count++] = operation_make(&tasks[i], origin_ns);
    qsort(&path->operations[path->path_count], path->operation_count - path->path_count,
          sizeof *path->operations, by_slack);
    free(on_path);
}

static void sums_set(struct critical_path *path)
{
    path->gaps_ns = is_known(path->elapsed_ns) ? 0 : UNKNOWN;
    for (size_t i = 0; i < path->operation_count; i++) {
        struct operation *operation = &path->operations[i];
        path->summed_ns = known_add(path->summed_ns, operation->busy_ns);
        path->timing |= node_timing(operation->node);
        if (i == 0 || !operation->on_path)
            continue;
        const struct operation *before = operation - 1;
        if (is_known(operation->start_ns) && is_known(before->start_ns))
            operation->gap_ns = operation->start_ns - before->start_ns - before->duration_ns;
        if (operation->gap_ns > 0)
            path->gaps_ns = known_add(path->gaps_ns, operation->gap_ns);
    }
}

/* The first of the intervals that lies on that device, or a later one, and starts at `ns` or later.
 */
static size_t interval_find(const struct idle_interval *intervals, size_t count,
                            size_t device_index, int64_t ns)
{
    size_t low;
    PARTITION_POINT(low, count, i,
                    ORDER_BY(COMPARE(intervals[i].device_index, device_index),
                             COMPARE(intervals[i].start_ns, ns)) < 0);
    return low;
}

static void gap_causes_set(struct critical_path *path, const struct step_run *run,
                           int64_t origin_ns)
{
    size_t count = 0;
    struct idle_interval *intervals =
        path->gaps_ns > 0 ? step_idle_create(path->profile, run, &count) : NULL;
    for (size_t i = 0; i < path->path_count && count > 0; i++) {
        struct operation *operation = &path->operations[i];
        if (operation->gap_ns <= 0)
            continue;
        size_t device_index = device_index_of(path->profile->steps->trace, operation->device);
        int64_t end_ns = origin_ns + operation->start_ns;
        double by_cause[IDLE_CAUSE_COUNT + 1] = {0};
        for (size_t next =
                 interval_find(intervals, count, device_index, end_ns - operation->gap_ns);
             next < count && intervals[next].device_index == device_index &&
             intervals[next].start_ns < end_ns;
             next++) {
            const struct idle_time *time = &intervals[next].time;
            by_cause[time->cause] += time->ns;
            if (by_cause[time->cause] > by_cause[operation->gap_cause])
                operation->gap_cause = time->cause;
        }
    }
    free(intervals);
}

/* Where replayed work has false ends, gives it the durations that busy.h takes instead. */
static void false_ends_replace(struct step_run *run, const struct trace *trace)
{
    if (!trace_diagnostic(trace, "impossible_times"))
        return;
    struct busy busy = {0};
    busy_list(&busy, trace, run);
    for (size_t i = 0; i < busy.interval_count && busy.has_false_ends; i++) {
        const struct busy_interval *work = &busy.intervals[i];
        if (work->launch && work->execution) {
            struct execution *executions = work->launch->executions;
            executions[work->execution - executions].duration_ns = work->duration_ns;
        }
    }
    busy_free(&busy);
}

static bool path_fill(struct critical_path *path, struct step_run *run, struct error *err)
{
    struct expansion expansion = {0};
    false_ends_replace(run, path->profile->steps->trace);
    expand_step(&expansion, run);
    size_t last;
    bool solved = dag_solve(&expansion.dag, &last);
    int64_t origin_ns = elapsed_set(path, &expansion.dag);
    path->origin_ns = origin_ns;
    if (solved && last != NO_TASK) {
        const struct task *task = &expansion.dag.tasks[last];
        path->length_ns = known_add(task->earliest_ns, task->busy_ns);
        path->untimed_count = expansion.untimed_count;
        path->whole_count = expansion.whole_count;
        operations_list(path, &expansion.dag, last, origin_ns);
        sums_set(path);
    }
    dag_free(&expansion.dag);
    gap_causes_set(path, run, origin_ns);
    return solved || error_set(err, "%s is corrupt: the edges of a CUDA graph form a cycle",
                               path->profile->steps->trace->path);
}

static bool work_check(const struct critical_path *path, struct error *err)
{
    const struct step_kind *kind = path->span->kind;
    return path->path_count > 0 ||
           error_set(err, "%s holds no measured GPU work for %s%s",
                     path->profile->steps->trace->path, step_description(kind).text,
                     kind->source == SOURCE_NONE ? ""
                                                 : "; choose another step with --step or --graph");
}

struct critical_path *critical_path_of_step(const struct steps *steps, const struct step_span *span,
                                            struct step_run *run, struct error *err)
{
    const struct step_kind *kind = span->kind;
    struct critical_path *path = memory_array(1, sizeof *path);
    path->span = span;
    bool has_launch = kind->source != SOURCE_NONE && span->launches.last > 0;
    path->run_id = known_or(span->scope_run_id, has_launch ? span->launches.first : UNKNOWN);
    for (size_t i = 0; i < kind->count && span == kind->typical; i++)
        path->median_of += step_span_flaws(kind->steady[i]) == step_span_flaws(span);

    *run = (struct step_run){0};
    path->profile = size_check(span, err) ? step_profile_of(steps, &span, 1, err) : NULL;
    if (path->profile && step_run_read(run, steps, span, err) && path_fill(path, run, err) &&
        work_check(path, err))
        return path;
    critical_path_free(path);
    return NULL;
}

struct critical_path *critical_path_find(const struct steps *steps, struct error *err)
{
    const struct step_kind *kind = steps->chosen;
    struct step_run run;
    struct critical_path *path = critical_path_of_step(steps, kind->typical, &run, err);
    step_run_free(&run);
    if (!path)
        return NULL;
    path->mean = kind->count > 1 ? step_profile_create(steps, kind, err) : path->profile;
    if (path->mean)
        return path;
    critical_path_free(path);
    return NULL;
}

void critical_path_free(struct critical_path *path)
{
    if (!path)
        return;
    if (path->mean != path->profile)
        step_profile_free(path->mean);
    step_profile_free(path->profile);
    free(path->operations);
    free(path);
}
