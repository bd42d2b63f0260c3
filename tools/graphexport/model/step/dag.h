/* Tasks and their dependencies, and the critical path method on them. It knows nothing of traces.
 */
#ifndef GRAPHEXPORT_MODEL_STEP_DAG_H
#define GRAPHEXPORT_MODEL_STEP_DAG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NO_TASK SIZE_MAX

struct task {
    const struct node *node; /* NULL for a join node, which only joins others and takes no time */
    int64_t start_ns;        /* as measured; may be UNKNOWN */
    int64_t duration_ns;
    int64_t device, stream; /* only carried along */

    /* Set by dag_solve(). */
    int64_t earliest_ns; /* its start, if nothing but its dependencies held it back */
    int64_t slack_ns;
    size_t previous; /* the dependency that decides that start; NO_TASK if there is none */

    size_t first_link, unmet_count; /* the solver's own */
};

/* Starts zeroed. */
struct dag {
    struct task *tasks;
    struct dependency *links;
    size_t task_count, task_capacity, link_count, link_capacity;
};

/* Both return the new task's index. */
size_t dag_add_task(struct dag *dag, const struct node *node, int64_t start_ns,
                    int64_t duration_ns);
size_t dag_add_join_node(struct dag *dag);

/* `dst` waits for `src`; NO_TASK at either end makes no link. Where dst was measured to start while
 * src ran, as a programmatic launch may, the DAG lets it start that much early. */
void dag_link(struct dag *dag, size_t src, size_t dst);

/* Finds the task that ends the longest chain, which is NO_TASK in an empty DAG. False if the
 * links form a cycle. Takes linear time. */
bool dag_solve(struct dag *dag, size_t *last);

void dag_free(struct dag *dag);

#endif
