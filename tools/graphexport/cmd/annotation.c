#include "cmd/annotation.h"

#include "base/hash.h"
#include "base/progress.h"
#include "model/step/aggregates.h"
#include "model/step/stored_steps.h"
#include "trace/store.h"

#include <stdlib.h>

enum {
    STEP_COST = 100 /* the queries of one step, in executions */
};

bool annotation_find_steps(struct annotation *annotation, const struct trace *trace,
                           struct error *err)
{
    annotation->steps = steps_find(trace, &(struct step_request){0}, err);
    return annotation->steps;
}

bool annotation_read_busy_times(struct annotation *annotation, int64_t max_executions,
                                struct error *err)
{
    const struct steps *steps = annotation->steps;
    double cost = 0;
    for (size_t i = 0; i < steps->span_count; i++)
        if (steps->spans[i].detail != LAUNCH_COUNTED)
            cost += (double)steps->spans[i].execution_count + STEP_COST;
    cost = fmin(cost, trace_work_runs(steps->trace) + STEP_COST * (double)steps->span_count);
    /* A hash picks the steps, as a stride could fall in with a cycle of theirs. */
    uint64_t stride = (uint64_t)fmin(fmax(ceil(cost / (double)max_executions), 1), UINT32_MAX);

    annotation->times = memory_array(steps->span_count, sizeof *annotation->times);
    struct progress progress = progress_begin("reading busy times", (int64_t)steps->span_count);
    struct busy busy = {0};
    for (size_t i = 0; i < steps->span_count && !error_is_set(err); i++) {
        const struct step_span *span = &steps->spans[i];
        annotation->times[i] = (struct step_times){UNKNOWN, UNKNOWN};
        if (span->detail != LAUNCH_COUNTED && hash_number(0, i) % stride != 0)
            continue;
        annotation->read_count++;
        if (span->kind->source != SOURCE_NONE)
            step_times_read(&annotation->times[i], &busy, steps, span, err);
        progress_update(&progress, (int64_t)i);
    }
    busy_free(&busy);
    progress_end(&progress);
    return !error_is_set(err);
}

void annotation_store(const struct annotation *annotation, struct trace_writer *writer)
{
    const struct trace *trace = annotation->steps->trace;
    if ((trace->node_ids || trace->has_new_names) && !error_is_set(&writer->failure))
        trace_store_nodes(trace, writer->db, &writer->failure);
    steps_store(annotation->steps, annotation->times, writer);
}

void annotation_free(struct annotation *annotation)
{
    steps_free(annotation->steps);
    free(annotation->times);
}
