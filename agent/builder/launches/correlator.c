#include "builder/launches/correlator.h"

#include "base/clock.h"
#include "builder/launches/conditionals.h"
#include "builder/launches/device_launches.h"
#include "builder/launches/executions.h"
#include "builder/launches/missing_copies.h"
#include "builder/launches/replay_records.h"
#include "builder/launches/unseen_work.h"

#define UNMATCHED_TIMEOUT_NS (3 * SECOND_NS)  /* for the launch call to return */
#define PAUSE_SLACK_NS (10 * MILLISECOND_NS)  /* the two clocks differ a little */
#define DISCARDED_TIMEOUT_NS (60 * SECOND_NS) /* such a replay may get no records at all */
#define OVERDUE_NS (400 * MILLISECOND_NS)
#define FLUSH_SLACK_NS SECOND_NS /* CUPTI does not promise that records keep to launch order */

enum {
    MAX_WAITING = 1 << 18,
    MAX_COMPLETE = 1 << 13,    /* complete launches stay, as one call may give several records */
    MAX_CONDITIONAL = 1 << 15, /* a FIFO of their own, as the records of bodies come late */
    MAX_COST = MAX_COMPLETE / 8,
    NODES_PER_COST = 8,
    MAX_UNMATCHED = 1 << 17,
    MAX_PAUSES = 256,
};

struct unmatched_record {
    struct record record;
    int64_t arrived_ns, epoch;
};

/* A pause lasts until the first launch after recording resumes. */
struct pause {
    int64_t start_ns;
    uint32_t resumed_correlation_id;
};

struct complete_fifo {
    struct pending_launch *launches; /* oldest first */
    size_t cost, capacity;
};

struct correlator {
    struct pending_launch *table;
    struct pending_launch *waiting; /* oldest first */
    size_t waiting_count;
    struct complete_fifo complete, conditional;
    struct pending_launch *recent;    /* the last one that was looked up */
    struct pending_launch *unchecked; /* the oldest waiting one not yet checked for being overdue */
    struct pending_launch *unflushed; /* likewise, for missing copies */
    int64_t flushed_ns;
    ARRAY(struct unmatched_record) unmatched;

    struct pause pauses[MAX_PAUSES]; /* a ring of the newest */
    size_t pause_count;
    bool is_paused, is_resuming;
};

struct correlator *correlator_new(struct oom_guard *oom, const struct trace_start *start)
{
    struct correlator *correlator = alloc_zeroed(oom, sizeof *correlator);
    correlator->complete.capacity = MAX_COMPLETE;
    correlator->conditional.capacity = MAX_CONDITIONAL;
    correlator->is_paused = !start->is_recording;
    if (correlator->is_paused)
        correlator->pauses[correlator->pause_count++].start_ns = INT64_MIN;
    return correlator;
}

void correlator_pause(struct builder *builder)
{
    struct correlator *correlator = builder->correlator;
    if (!correlator->is_paused)
        correlator->pauses[correlator->pause_count++ % MAX_PAUSES].start_ns =
            builder->model->now_ns;
    device_launches_pause(builder);
    correlator->is_paused = true;
    correlator->is_resuming = false;
}

void correlator_resume(struct builder *builder)
{
    builder->correlator->is_resuming = builder->correlator->is_paused;
}

static bool fell_in_pause(const struct correlator *correlator, const struct record *record)
{
    for (size_t age = 0; age < correlator->pause_count && age < MAX_PAUSES; age++) {
        const struct pause *pause =
            &correlator->pauses[(correlator->pause_count - 1 - age) % MAX_PAUSES];
        if (!record->is_timed || record->end_ns + PAUSE_SLACK_NS >= pause->start_ns)
            return (age == 0 && correlator->is_paused) ||
                   (int32_t)(record->correlation_id - pause->resumed_correlation_id) < 0;
    }
    return false;
}

static bool is_current(const struct model *model, const struct pending_launch *pending)
{
    return pending->epoch == model->epoch;
}

static void leave_waiting(struct correlator *correlator, struct pending_launch *pending)
{
    if (correlator->unchecked == pending)
        correlator->unchecked = pending->next;
    if (correlator->unflushed == pending)
        correlator->unflushed = pending->next;
    DL_DELETE(correlator->waiting, pending);
    correlator->waiting_count--;
}

/* The caller has unlinked it from the waiting list or its FIFO. */
static void discard(struct builder *builder, struct pending_launch *pending)
{
    struct model *model = builder->model;
    struct correlator *correlator = builder->correlator;
    if (pending->replay) {
        conditionals_remove_replay(model, pending->replay);
        device_launches_remove_launcher(builder, pending->replay);
        replay_retire(builder, pending->replay);
    }
    if (is_current(model, pending) && !pending->is_complete &&
        !replay_discards_records(pending->replay)) {
        model_diagnose(model, DIAGNOSTIC_WORK_UNTIMED, pending->expected - pending->received,
                       scope_path(pending->node->parent));
        if (!pending->replay)
            execution_add_untimed(model, pending);
    }
    HASH_DEL(correlator->table, pending);
    if (correlator->recent == pending)
        correlator->recent = NULL;
    free(pending->replay);
    free(pending);
}

static void retire_waiting(struct builder *builder, struct pending_launch *pending)
{
    leave_waiting(builder->correlator, pending);
    discard(builder, pending);
}

static void retire_complete(struct builder *builder, struct complete_fifo *fifo,
                            struct pending_launch *pending)
{
    DL_DELETE(fifo->launches, pending);
    fifo->cost -= pending->cost;
    discard(builder, pending);
}

static void evict_down_to(struct builder *builder, struct complete_fifo *fifo, size_t cost)
{
    while (fifo->launches && fifo->cost > cost)
        retire_complete(builder, fifo, fifo->launches);
}

static void join_complete(struct builder *builder, struct pending_launch *pending)
{
    struct complete_fifo *fifo = pending->fifo;
    evict_down_to(builder, fifo, fifo->capacity - pending->cost);
    pending->is_complete = true;
    DL_APPEND(fifo->launches, pending);
    fifo->cost += pending->cost;
}

/* The eviction cost of a pending launch. It keeps its graph exec alive after cuGraphExecDestroy(),
 * so that memory is charged to the first such launch (2 references: the program's and this one).
 * Later launches cost 1. */
static size_t cost_of(const struct graph_exec *exec)
{
    if (!exec || exec->references > 2)
        return 1;
    size_t cost = 1 + exec->resolved->node_count / NODES_PER_COST;
    return cost < MAX_COST ? cost : MAX_COST;
}

static struct pending_launch *find(struct correlator *correlator, uint32_t correlation_id)
{
    if (!correlator->recent || correlator->recent->key != correlation_id)
        correlator->recent = TABLE_FIND(correlator->table, correlation_id);
    return correlator->recent;
}

struct pending_launch *correlator_add_launch(struct builder *builder, uint32_t correlation_id,
                                             struct node *node, uint32_t expected,
                                             const struct graph_exec *exec)
{
    struct correlator *correlator = builder->correlator;
    struct pending_launch *wrapped = find(correlator, correlation_id);
    if (wrapped && wrapped->is_complete)
        retire_complete(builder, wrapped->fifo, wrapped);
    else if (wrapped)
        retire_waiting(builder, wrapped);
    if (correlator->waiting && correlator->waiting_count >= MAX_WAITING)
        retire_waiting(builder, correlator->waiting);
    if (correlator->is_resuming && node) {
        correlator->is_paused = correlator->is_resuming = false;
        correlator->pauses[(correlator->pause_count - 1) % MAX_PAUSES].resumed_correlation_id =
            correlation_id;
    }

    struct pending_launch *pending = alloc_zeroed(builder->oom, sizeof *pending);
    *pending = (struct pending_launch){correlation_id, builder->model->epoch,
                                       builder->model->now_ns, node, expected};
    pending->fifo = (exec && exec->conditionals) || device_launches_of_exec(builder, exec)
                        ? &correlator->conditional
                        : &correlator->complete;
    pending->cost = cost_of(exec);
    TABLE_ADD(builder->oom, correlator->table, pending);
    if (!expected) {
        join_complete(builder, pending);
        return pending;
    }
    DL_APPEND(correlator->waiting, pending);
    correlator->waiting_count++;
    if (!correlator->unchecked)
        correlator->unchecked = pending;
    if (!correlator->unflushed)
        correlator->unflushed = pending;
    return pending;
}

/* Like a launch before a clear, it only claims its records. */
void correlator_discard_records(struct builder *builder, uint32_t correlation_id)
{
    correlator_add_launch(builder, correlation_id, NULL, 0, NULL)->epoch = UNKNOWN;
}

static void widen_window(struct builder *builder, const struct pending_launch *pending,
                         const struct record *record)
{
    struct window_row *window = &builder->window;
    if (!record->is_timed || !pending->node || pending->launched_ns < window->start_ns)
        return;
    if (window->first_work_ns == UNKNOWN || record->start_ns < window->first_work_ns)
        window->first_work_ns = record->start_ns;
    if (record->end_ns > window->last_work_ns)
        window->last_work_ns = record->end_ns;
    builder->is_window_changed = true;
}

static void complete(struct builder *builder, struct pending_launch *pending)
{
    leave_waiting(builder->correlator, pending);
    join_complete(builder, pending);
    if (pending->replay)
        replay_complete(builder->model, pending->replay);
}

static bool place(struct builder *builder, const struct record *record)
{
    struct model *model = builder->model;
    struct pending_launch *pending =
        record->correlation_id ? find(builder->correlator, record->correlation_id) : NULL;
    if (!pending)
        return conditionals_take_record(builder, record);

    if (builder->window.id)
        widen_window(builder, pending, record);
    if (builder->unseen_work.table)
        unseen_work_note_record(builder, pending, record);
    bool was_expected = true;
    if (is_current(model, pending) && pending->replay)
        was_expected = replay_take_record(builder, pending->replay, record);
    else if (is_current(model, pending))
        execution_add_eager(model, pending, record);

    pending->received += was_expected;
    pending->has_untimed_record |= !record->is_timed;
    if (!pending->is_complete && pending->received >= pending->expected)
        complete(builder, pending);
    return true;
}

static void give_up_on(struct builder *builder, const struct record *record)
{
    if (!fell_in_pause(builder->correlator, record))
        execution_add_unplaced(builder, record, UNKNOWN, ++builder->model->ids.execution);
}

void correlator_take_record(struct builder *builder, const struct record *record)
{
    struct correlator *correlator = builder->correlator;
    if (record->operation.variant == VARIANT_DEVICE_GRAPH) {
        device_launches_take_record(builder, record);
        return;
    }
    if (place(builder, record))
        return;
    if (correlator->unmatched.count < MAX_UNMATCHED && !builder->options.launches_come_first)
        APPEND(builder->oom, correlator->unmatched) =
            (struct unmatched_record){*record, builder->model->now_ns, builder->model->epoch};
    else
        give_up_on(builder, record);
}

static void retry_unmatched(struct builder *builder, int64_t give_up_before_ns)
{
    struct correlator *correlator = builder->correlator;
    size_t kept = 0;
    FOR_EACH (unmatched, correlator->unmatched) {
        if (place(builder, &unmatched->record))
            continue;
        if (unmatched->arrived_ns >= give_up_before_ns)
            correlator->unmatched.items[kept++] = *unmatched;
        else if (unmatched->epoch == builder->model->epoch)
            give_up_on(builder, &unmatched->record);
    }
    correlator->unmatched.count = kept;
}

void correlator_note_flushed(struct builder *builder, int64_t until_ns)
{
    builder->correlator->flushed_ns = until_ns;
}

static void give_up_on_copies(struct builder *builder, int64_t launched_before_ns)
{
    struct correlator *correlator = builder->correlator;
    struct pending_launch *pending;
    while ((pending = correlator->unflushed) && pending->launched_ns < launched_before_ns) {
        correlator->unflushed = pending->next;
        if (!launch_lacks_only_copies(builder, pending))
            continue;
        if (is_current(builder->model, pending))
            missing_copies_store(builder, pending);
        complete(builder, pending);
    }
}

void correlator_advance(struct builder *builder)
{
    struct pending_launch *oldest;
    while ((oldest = builder->correlator->waiting) && replay_discards_records(oldest->replay) &&
           oldest->launched_ns < builder->model->now_ns - DISCARDED_TIMEOUT_NS)
        retire_waiting(builder, oldest);
    retry_unmatched(builder, builder->model->now_ns - UNMATCHED_TIMEOUT_NS);
    give_up_on_copies(builder, builder->correlator->flushed_ns - FLUSH_SLACK_NS);
    conditionals_advance(builder, PLACE_CERTAIN);
    device_launches_advance(builder, false);
    unseen_work_advance(builder, false);
}

void correlator_store_waiting(struct builder *builder, int64_t before_ns)
{
    struct correlator *correlator = builder->correlator;
    while (correlator->unchecked && correlator->unchecked->launched_ns < before_ns) {
        if (!correlator->unchecked->replay && is_current(builder->model, correlator->unchecked))
            execution_add_untimed(builder->model, correlator->unchecked);
        correlator->unchecked = correlator->unchecked->next;
    }
}

void correlator_prepare_commit(struct builder *builder)
{
    correlator_store_waiting(builder, builder->model->now_ns - OVERDUE_NS);
    replays_queue_rows(builder);
}

const struct pending_launch *correlator_launches(const struct builder *builder)
{
    return builder->correlator->table;
}

void correlator_finish(struct builder *builder)
{
    retry_unmatched(builder, INT64_MAX);
    give_up_on_copies(builder, builder->correlator->flushed_ns);
    conditionals_advance(builder, PLACE_ALL);
    device_launches_advance(builder, true);
    unseen_work_advance(builder, true);
    while (builder->correlator->waiting)
        retire_waiting(builder, builder->correlator->waiting);
    evict_down_to(builder, &builder->correlator->complete, 0);
    evict_down_to(builder, &builder->correlator->conditional, 0);
}

void correlator_restart(struct builder *builder)
{
    correlator_finish(builder);
    builder->correlator->pauses[0] = (struct pause){INT64_MIN};
    builder->correlator->pause_count = 1;
}
