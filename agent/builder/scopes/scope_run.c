#include "builder/scopes/scope_run.h"

#include "model/node.h"

int64_t thread_store(struct model *model, struct thread *thread)
{
    if (!thread->row_id)
        thread->row_id = ++model->thread_count;
    APPEND(model->changes.threads) = (struct thread_row){thread->row_id, thread->tid, thread->name};
    return thread->row_id;
}

struct run *run_hold(struct run *run)
{
    if (run)
        run->references++;
    return run;
}

void run_release(struct run *run)
{
    while (run && --run->references == 0) {
        struct run *parent = run->parent;
        free(run->occurrences.items);
        free(run);
        run = parent;
    }
}

static void queue_row(struct model *model, struct run *run)
{
    struct changes *changes = &model->changes;
    if (run->batch == changes->batch) {
        changes->scope_runs.items[run->row_index] = run->row;
        return;
    }
    run->batch = changes->batch;
    run->row_index = changes->scope_runs.count;
    APPEND(changes->scope_runs) = run->row;
}

int64_t run_id(struct model *model, struct run *run)
{
    if (!run)
        return UNKNOWN;
    if (run->epoch != model->epoch) {
        run->row.parent_run_id = run_id(model, run->parent);
        run->row.id = ++model->ids.scope_run;
        run->epoch = model->epoch;
        queue_row(model, run);
        node_add_tally(model, run->scope, &run->tally);
    }
    return run->row.id;
}

struct run *run_detached(struct node *scope)
{
    struct run *run = memory_new(sizeof *run);
    run->references = 1;
    run->scope = scope;
    run->epoch = run->batch = UNKNOWN;
    return run;
}

struct run *run_open(struct model *model, struct thread *thread, struct run *parent,
                     struct node *scope, uint64_t elements)
{
    struct run *run = run_detached(scope);
    run->parent = run_hold(parent);
    run->tally = (struct tally){.runs = 1, .elements = clamp_to_signed(elements)};
    run->is_open = true;
    run->row = (struct scope_run_row){
        .node_id = scope->id,
        .thread_id = thread->row_id ? thread->row_id : thread_store(model, thread),
        .start_ns = model->now_ns,
        .duration_ns = UNKNOWN,
    };
    return run;
}

void run_close(struct model *model, struct run *run, int64_t duration_ns)
{
    run->is_open = false;
    run->row.duration_ns = duration_ns;
    if (run->epoch != model->epoch)
        return;
    if (duration_ns == UNKNOWN) {
        APPEND(model->changes.unclosed_runs) = run->row.id;
        return;
    }
    queue_row(model, run);
    node_add_host_time(model, run->scope, duration_ns);
}

void run_describe(struct model *model, struct run *run, uint64_t flops, uint64_t bytes)
{
    struct tally added = {.flops = clamp_to_signed(flops), .bytes = clamp_to_signed(bytes)};
    sum_add(&run->tally.flops, added.flops);
    sum_add(&run->tally.bytes, added.bytes);
    if (run->epoch == model->epoch)
        node_add_tally(model, run->scope, &added);
}
