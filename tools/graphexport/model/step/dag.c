#include "model/step/dag.h"

#include "base/known.h"
#include "base/memory.h"

#include <stdlib.h>

#define NO_LINK SIZE_MAX

struct dependency {
    size_t dst;
    size_t next_link; /* of the same source */
    int64_t delay_ns; /* from the source's start to the earliest start of dst; set when solving */
};

size_t dag_add_task(struct dag *dag, const struct node *node, int64_t start_ns, int64_t duration_ns)
{
    dag->tasks = memory_grow(dag->tasks, dag->task_count, &dag->task_capacity, sizeof *dag->tasks);
    dag->tasks[dag->task_count] = (struct task){
        .node = node,
        .start_ns = start_ns,
        .duration_ns = duration_ns,
        .previous = NO_TASK,
        .first_link = NO_LINK,
    };
    return dag->task_count++;
}

size_t dag_add_join_node(struct dag *dag)
{
    return dag_add_task(dag, NULL, UNKNOWN, 0);
}

void dag_link(struct dag *dag, size_t src, size_t dst)
{
    if (src == NO_TASK || dst == NO_TASK)
        return;
    struct task *before = &dag->tasks[src];
    dag->links = memory_grow(dag->links, dag->link_count, &dag->link_capacity, sizeof *dag->links);
    dag->links[dag->link_count] = (struct dependency){dst, before->first_link, 0};
    before->first_link = dag->link_count++;
    dag->tasks[dst].unmet_count++;
}

/* How long before the end of `work`, which may be NULL, `next` really started. */
static int64_t overlap_ns(const struct task *work, const struct task *next)
{
    if (!work || !is_known(work->start_ns) || next->start_ns <= work->start_ns)
        return 0;
    int64_t lead_ns = next->start_ns - work->start_ns;
    return lead_ns < work->duration_ns ? work->duration_ns - lead_ns : 0;
}

/* Sets each earliest start, and fills `order` topologically. Returns how many tasks it reached. */
static size_t forward_pass(struct dag *dag, size_t *order)
{
    /* By task: itself or, for a join node, the work that it waited for longest. */
    const struct task **work = memory_array(dag->task_count, sizeof(struct task *));
    size_t count = 0;
    for (size_t i = 0; i < dag->task_count; i++)
        if (dag->tasks[i].unmet_count == 0)
            order[count++] = i;
    for (size_t done = 0; done < count; done++) {
        const struct task *task = &dag->tasks[order[done]];
        if (task->node || task->previous != NO_TASK)
            work[order[done]] = task->node ? task : work[task->previous];
        for (size_t i = task->first_link; i != NO_LINK; i = dag->links[i].next_link) {
            struct task *next = &dag->tasks[dag->links[i].dst];
            dag->links[i].delay_ns = task->duration_ns - overlap_ns(work[order[done]], next);
            int64_t earliest_ns = known_add(task->earliest_ns, dag->links[i].delay_ns);
            if (next->previous == NO_TASK || earliest_ns > next->earliest_ns) {
                next->earliest_ns = earliest_ns;
                next->previous = order[done];
            }
            if (--next->unmet_count == 0)
                order[count++] = dag->links[i].dst;
        }
    }
    free(work);
    return count;
}

static int64_t earliest_end_ns(const struct task *task)
{
    return known_add(task->earliest_ns, task->duration_ns);
}

static void backward_pass(struct dag *dag, const size_t *order, int64_t length_ns)
{
    for (size_t left = dag->task_count; left-- > 0;) {
        struct task *task = &dag->tasks[order[left]];
        task->slack_ns = length_ns - earliest_end_ns(task);
        for (size_t i = task->first_link; i != NO_LINK; i = dag->links[i].next_link) {
            const struct task *next = &dag->tasks[dag->links[i].dst];
            int64_t ready_ns = known_add(task->earliest_ns, dag->links[i].delay_ns);
            int64_t slack_ns = known_add(next->slack_ns, next->earliest_ns - ready_ns);
            if (slack_ns < task->slack_ns)
                task->slack_ns = slack_ns;
        }
    }
}

bool dag_solve(struct dag *dag, size_t *last)
{
    size_t *order = memory_array(dag->task_count, sizeof *order);
    bool is_acyclic = forward_pass(dag, order) == dag->task_count;
    int64_t length_ns = 0;
    *last = NO_TASK;
    for (size_t i = 0; is_acyclic && i < dag->task_count; i++) {
        if (earliest_end_ns(&dag->tasks[order[i]]) >= length_ns) {
            length_ns = earliest_end_ns(&dag->tasks[order[i]]);
            *last = order[i];
        }
    }
    if (is_acyclic)
        backward_pass(dag, order, length_ns);
    free(order);
    return is_acyclic;
}

void dag_free(struct dag *dag)
{
    free(dag->tasks);
    free(dag->links);
    *dag = (struct dag){0};
}
