#include "model/step/expand.h"

#include <stdlib.h>

/* An eager execution or a replay. */
struct issued {
    int64_t position; /* in launch order, as waits name it */
    int64_t device, stream;
    struct ends ends;
};

/* A replay with its nodes' times does not say which stream it was launched into, so it stands on
 * each that its work ran on: the others are the driver's own, and hold no eager work. Returns how
 * many entries it made. */
static size_t replay_issue(const struct launch *launch, struct ends ends, struct issued *work)
{
    size_t count = 0;
    if (is_known(launch->stream) || launch->execution_count == 0) {
        work[count++] =
            (struct issued){launch->first_execution_id, launch->device, launch->stream, ends};
        return count;
    }
    for (size_t i = 0; i < launch->execution_count; i++) {
        const struct execution *execution = &launch->executions[i];
        if (i == 0 || execution->stream != execution[-1].stream)
            work[count++] = (struct issued){launch->first_execution_id, execution->device,
                                            execution->stream, ends};
    }
    return count;
}

static int stream_compare(const struct issued *left, const struct issued *right)
{
    return ORDER_BY(COMPARE(left->device, right->device), COMPARE(left->stream, right->stream));
}

static int by_stream_and_position(const void *left, const void *right)
{
    return ORDER_BY(stream_compare(left, right), integer_compare(left, right));
}

/* Reported work has no stream, and so counts as one sequence. */
static void streams_link(struct dag *dag, struct issued *work, size_t count)
{
    bool is_sorted = true;
    for (size_t i = 1; i < count && is_sorted; i++)
        is_sorted = by_stream_and_position(&work[i - 1], &work[i]) <= 0;
    if (!is_sorted)
        qsort(work, count, sizeof *work, by_stream_and_position);
    for (size_t i = 1; i < count; i++)
        if (stream_compare(&work[i - 1], &work[i]) == 0 && work[i - 1].position < work[i].position)
            dag_link(dag, work[i - 1].ends.exit, work[i].ends.entry, LINK_SEQUENCE);
}

/* `work` is in launch order. */
static void waits_link(struct dag *dag, const struct issued *work, size_t count,
                       const struct step_run *run)
{
    for (const struct wait *wait = run->waits; wait && wait < run->waits + run->wait_count;
         wait++) {
        const struct issued *src = bsearch(&(struct issued){.position = wait->src}, work, count,
                                           sizeof *work, integer_compare);
        const struct issued *dst = bsearch(&(struct issued){.position = wait->dst}, work, count,
                                           sizeof *work, integer_compare);
        if (src && dst && src->position < dst->position)
            dag_link(dag, src->ends.exit, dst->ends.entry, LINK_DEPENDS);
    }
}

/* Adds the host calls from `*next` on that came before the work at `position`. */
static void host_calls_expand(struct expansion *expansion, const struct step_run *run, size_t *next,
                              int64_t position)
{
    for (; *next < run->host_call_count && run->host_calls[*next].next_execution_id <= position;
         ++*next) {
        const struct host_call *call = &run->host_calls[*next];
        dag_add(&expansion->dag, (struct task){.node = call->node, .host_call = call});
    }
}

void expand_step(struct expansion *expansion, const struct step_run *run)
{
    struct issued *work = memory_array(step_run_size(run) + run->launch_count, sizeof *work);
    struct issued *replays = memory_array(run->launch_count, sizeof *replays);
    size_t count = 0, replay_count = 0, next_call = 0, next_eager = 0;
    for (size_t i = 0; i <= run->launch_count; i++) {
        const struct launch *launch = i < run->launch_count ? &run->launches[i] : NULL;
        int64_t position = launch ? launch->first_execution_id : INT64_MAX;
        while (next_eager < run->execution_count && run->executions[next_eager].id <= position) {
            const struct execution *execution = &run->executions[next_eager++];
            host_calls_expand(expansion, run, &next_call, execution->id);
            work[count++] = (struct issued){execution->id, execution->device, execution->stream,
                                            expand_execution(expansion, execution, NULL)};
        }
        host_calls_expand(expansion, run, &next_call, position);
        if (!launch)
            break;
        struct ends ends = expand_replay(expansion, launch);
        count += replay_issue(launch, ends, &work[count]);
        /* The driver runs an executable's launches in order, as if it were a stream. A graph that
         * was built more than once may have been several executables. */
        if (launch->graph && launch->graph->build_count == 1)
            replays[replay_count++] = (struct issued){position, UNKNOWN, launch->graph->id, ends};
    }
    waits_link(&expansion->dag, work, count, run);
    streams_link(&expansion->dag, work, count);
    streams_link(&expansion->dag, replays, replay_count);
    free(replays);
    free(work);
}
