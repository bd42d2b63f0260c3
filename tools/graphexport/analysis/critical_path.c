#include "analysis/critical_path.h"

#include "base/units.h"
#include "model/step/expand.h"
#include "model/step/typical_run.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MAX_OPERATIONS = 5000000
};

static bool size_check(const struct step *step, struct error *err)
{
    double runs = critical_path_size(step);
    return runs <= MAX_OPERATIONS ||
           error_set(err,
                     "%s has %s operations, and a critical path is limited to %s: "
                     "choose a smaller step with --step or --graph",
                     step->description, count_text(known_round(runs)).text,
                     count_text(MAX_OPERATIONS).text);
}

static struct operation operation_make(const struct task *task, struct time_span span)
{
    bool has_start = is_known(task->start_ns) && is_known(span.start_ns);
    return (struct operation){
        .node = task->node,
        .start_ns = has_start ? task->start_ns - span.start_ns : UNKNOWN,
        .duration_ns = task->duration_ns,
        .device = task->device,
        .stream = task->stream,
        .slack_ns = task->slack_ns,
        .gap_ns = UNKNOWN,
    };
}

static int by_slack(const void *left_item, const void *right_item)
{
    const struct operation *left = left_item, *right = right_item;
    return ORDER_BY(COMPARE(left->slack_ns, right->slack_ns),
                    COMPARE(left->start_ns, right->start_ns),
                    COMPARE(left->node->id, right->node->id));
}

static void operations_list(struct critical_path *path, const struct dag *dag, size_t last,
                            struct time_span span)
{
    const struct task *tasks = dag->tasks;
    bool *on_path = memory_array(dag->task_count, sizeof *on_path);
    for (size_t i = last; i != NO_TASK; i = tasks[i].previous) {
        on_path[i] = true;
        path->path_count += tasks[i].node != NULL;
    }
    path->operations = memory_array(dag->task_count, sizeof *path->operations);
    struct operation *next = &path->operations[path->path_count];
    for (size_t i = last; i != NO_TASK; i = tasks[i].previous) {
        if (tasks[i].node) {
            *--next = operation_make(&tasks[i], span);
            next->on_path = true;
        }
    }
    path->operation_count = path->path_count;
    for (size_t i = 0; i < dag->task_count; i++)
        if (tasks[i].node && !on_path[i])
            path->operations[path->operation_count++] = operation_make(&tasks[i], span);
    qsort(&path->operations[path->path_count], path->operation_count - path->path_count,
          sizeof *path->operations, by_slack);
    free(on_path);
}

static void sums_set(struct critical_path *path)
{
    path->gaps_ns = is_known(path->elapsed_ns) ? 0 : UNKNOWN;
    for (size_t i = 0; i < path->operation_count; i++) {
        struct operation *operation = &path->operations[i];
        path->summed_ns = known_add(path->summed_ns, operation->duration_ns);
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

static bool path_fill(struct critical_path *path, const struct step_run *run, struct error *err)
{
    struct expansion expansion = {0};
    expand_step(&expansion, run);
    size_t last;
    bool solved = dag_solve(&expansion.dag, &last);
    if (solved && last != NO_TASK) {
        const struct task *task = &expansion.dag.tasks[last];
        struct time_span span = step_run_span(run);
        path->run_id = run->id;
        path->length_ns = known_add(task->earliest_ns, task->duration_ns);
        path->elapsed_ns = is_known(span.start_ns) ? span.end_ns - span.start_ns : UNKNOWN;
        path->untimed_count = expansion.untimed_count;
        path->whole_count = expansion.whole_count;
        operations_list(path, &expansion.dag, last, span);
        sums_set(path);
    }
    dag_free(&expansion.dag);
    return solved || error_set(err, "%s is corrupt: the edges of a CUDA graph form a cycle",
                               path->step->trace->path);
}

static bool work_check(const struct critical_path *path, struct error *err)
{
    const struct step *step = path->step;
    if (path->path_count > 0)
        return true;
    if (step->graph && step->graph->launch_count <= 0)
        return error_set(err, "graph %" PRId64 " of %s was never replayed, so it has no times",
                         step->graph->id, step->trace->path);
    return error_set(err, "%s holds no measured GPU work for %s%s", step->trace->path,
                     step->description,
                     step->kind == STEP_NONE ? "" : "; choose another step with --step or --graph");
}

struct critical_path *critical_path_find(const struct step *step, struct error *err)
{
    struct critical_path *path = memory_array(1, sizeof *path);
    path->step = step;
    struct step_run run = {0};
    bool found = size_check(step, err) && typical_run_load(&run, &path->run_count, step, err) &&
                 path_fill(path, &run, err) && work_check(path, err);
    step_run_free(&run);
    if (found)
        return path;
    critical_path_free(path);
    return NULL;
}

void critical_path_free(struct critical_path *path)
{
    if (!path)
        return;
    free(path->operations);
    free(path);
}

double critical_path_size(const struct step *step)
{
    double count = 0;
    for (size_t i = 0; i < step->trace->node_count; i++) {
        const struct node *node = &step->trace->nodes[i];
        if (node->stats.timed_count > 0)
            count += (double)node->stats.timed_count * step_scale(step, node);
    }
    return count;
}
