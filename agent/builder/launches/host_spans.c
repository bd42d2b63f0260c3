#include "builder/launches/host_spans.h"

#include "builder/graphs/captures.h"
#include "builder/scopes/scopes.h"

/* Sharing rows bounds their number by that of the launches, however many nodes a program edits. */
static bool can_extend(const struct model *model, const struct open_span *span)
{
    return span->row.id && span->epoch == model->epoch &&
           span->row.next_execution_id == model->ids.execution + 1 &&
           span->last_host_call_id == model->ids.host_call;
}

static struct open_span span_open(struct builder *builder, struct thread *thread,
                                  enum span_cause cause, int64_t start_ns)
{
    struct model *model = builder->model;
    return (struct open_span){
        .row = {.id = ++model->ids.host_span,
                .cause = cause,
                .scope_run_id = scope_run_id(model, scopes_current(builder, thread)),
                .thread_id = thread->row_id ? thread->row_id : thread_store(model, thread),
                .start_ns = start_ns,
                .next_execution_id = model->ids.execution + 1},
        .epoch = model->epoch,
        .last_host_call_id = model->ids.host_call,
        .batch = UNKNOWN,
    };
}

static void charge(struct builder *builder, struct thread *thread, enum span_cause cause,
                   struct interval time)
{
    struct changes *changes = &builder->model->changes;
    struct open_span *span = &thread->spans[cause];
    if (!can_extend(builder->model, span))
        *span = span_open(builder, thread, cause, time.start_ns);
    span->row.duration_ns = time.end_ns - span->row.start_ns;
    span->row.spent_ns += time.end_ns - time.start_ns;
    if (span->batch == changes->batch) {
        changes->host_spans.items[span->row_index] = span->row;
        return;
    }
    span->batch = changes->batch;
    span->row_index = changes->host_spans.count;
    APPEND(builder->oom, changes->host_spans) = span->row;
}

void host_spans_add(struct builder *builder, struct thread *thread, enum span_cause cause,
                    int64_t start_ns)
{
    int64_t previous_end_ns = thread->span_end_ns;
    thread->span_end_ns = builder->model->now_ns;
    if (!builder->is_recording) {
        memset(thread->spans, 0, sizeof thread->spans);
        return;
    }
    if (start_ns <= previous_end_ns) /* the call contained that span */
        start_ns = previous_end_ns;
    else if (previous_end_ns && captures_involve(builder, thread))
        charge(builder, thread, SPAN_GRAPH_BUILD, (struct interval){previous_end_ns, start_ns});
    charge(builder, thread, cause, (struct interval){start_ns, thread->span_end_ns});
}
