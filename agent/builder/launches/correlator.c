#include "builder/launches/correlator.h"

#include "base/clock.h"
#include "builder/launches/executions.h"
#include "builder/launches/conditionals.h"
#include "builder/launches/replays.h"

#define ORPHAN_PATIENCE_NS (3 * SECOND_NS)   /* for the launch call to return */
#define PAUSE_SLACK_NS (10 * MILLISECOND_NS) /* the two clocks differ a little */
#define OVERDUE_NS (400 * MILLISECOND_NS)

enum {
    MAX_WAITING = 1 << 18,
    MAX_SETTLED = 1 << 13,     /* kept for the further records of a call that gave several */
    MAX_CONDITIONAL = 1 << 15, /* kept apart, as the records of their bodies come late */
    MAX_WEIGHT = MAX_SETTLED / 8,
    SLOTS_PER_WEIGHT = 8,
    MAX_ORPHANS = 1 << 17,
    MAX_PAUSES = 256,
};

struct orphan {
    struct record record;
    int64_t arrived_ns, epoch;
};

/* It lasts until the first launch after it. */
struct pause {
    int64_t start_ns;
    uint32_t resumed_correlation;
};

struct shelf {
    struct flight *flights; /* oldest first */
    size_t weight, capacity;
};

struct flights {
    struct flight *table;
    struct flight *waiting; /* oldest first */
    size_t waiting_count;
    struct shelf settled, conditional;
    struct flight *recent;    /* the last one that a record named */
    struct flight *unchecked; /* the first waiting one that may lack a row */
    ARRAY(struct orphan) orphans;

    struct pause pauses[MAX_PAUSES]; /* a ring of the newest */
    size_t pause_count;
    bool is_paused, is_resuming;
};

struct flights *flights_new(const struct origin *origin)
{
    struct flights *flights = memory_new(sizeof *flights);
    flights->settled.capacity = MAX_SETTLED;
    flights->conditional.capacity = MAX_CONDITIONAL;
    flights->is_paused = !origin->is_recording;
    if (flights->is_paused)
        flights->pauses[flights->pause_count++].start_ns = INT64_MIN;
    return flights;
}

void flights_pause(struct model *model)
{
    struct flights *flights = model->flights;
    if (!flights->is_paused)
        flights->pauses[flights->pause_count++ % MAX_PAUSES].start_ns = model->now_ns;
    flights->is_paused = true;
    flights->is_resuming = false;
}

void flights_resume(struct model *model)
{
    model->flights->is_resuming = model->flights->is_paused;
}

static bool fell_in_pause(const struct flights *flights, const struct record *record)
{
    for (size_t age = 0; age < flights->pause_count && age < MAX_PAUSES; age++) {
        const struct pause *pause = &flights->pauses[(flights->pause_count - 1 - age) % MAX_PAUSES];
        if (!record->is_timed || record->end_ns + PAUSE_SLACK_NS >= pause->start_ns)
            return (age == 0 && flights->is_paused) ||
                   (int32_t)(record->correlation - pause->resumed_correlation) < 0;
    }
    return false;
}

static bool is_current(const struct model *model, const struct flight *flight)
{
    return flight->epoch == model->epoch;
}

static void leave_waiting(struct flights *flights, struct flight *flight)
{
    if (flights->unchecked == flight)
        flights->unchecked = flight->next;
    DL_DELETE(flights->waiting, flight);
    flights->waiting_count--;
}

/* It has left its list. */
static void discard(struct model *model, struct flight *flight)
{
    struct flights *flights = model->flights;
    if (flight->replay)
        replay_retire(model, flight->replay);
    if (is_current(model, flight) && !flight->is_settled) {
        model_diagnose(model, DIAGNOSTIC_WORK_UNTIMED, flight->expected - flight->received,
                       scope_path(flight->node->parent));
        if (!flight->replay)
            execution_add_untimed(model, flight);
    }
    HASH_DEL(flights->table, flight);
    if (flights->recent == flight)
        flights->recent = NULL;
    free(flight->replay);
    free(flight);
}

static void retire_waiting(struct model *model, struct flight *flight)
{
    leave_waiting(model->flights, flight);
    discard(model, flight);
}

static void retire_settled(struct model *model, struct shelf *shelf, struct flight *flight)
{
    DL_DELETE(shelf->flights, flight);
    shelf->weight -= flight->weight;
    discard(model, flight);
}

static void lighten(struct model *model, struct shelf *shelf, size_t weight)
{
    while (shelf->flights && shelf->weight > weight)
        retire_settled(model, shelf, shelf->flights);
}

static void join_settled(struct model *model, struct flight *flight)
{
    struct shelf *shelf = flight->shelf;
    lighten(model, shelf, shelf->capacity - flight->weight);
    flight->is_settled = true;
    DL_APPEND(shelf->flights, flight);
    shelf->weight += flight->weight;
}

/* A replay keeps its executable past its destruction. The first to hold one answers for that. */
static size_t weight_of(const struct executable *executable)
{
    if (!executable || executable->references > 2)
        return 1;
    size_t weight = 1 + executable->plan->slot_count / SLOTS_PER_WEIGHT;
    return weight < MAX_WEIGHT ? weight : MAX_WEIGHT;
}

static struct flight *find(struct flights *flights, uint32_t correlation)
{
    if (!flights->recent || flights->recent->key != correlation)
        TABLE_FIND(flights->table, &correlation, flights->recent);
    return flights->recent;
}

struct flight *flights_add(struct model *model, uint32_t correlation, struct node *node,
                           uint32_t expected, const struct executable *executable)
{
    struct flights *flights = model->flights;
    struct flight *wrapped = find(flights, correlation);
    if (wrapped && wrapped->is_settled)
        retire_settled(model, wrapped->shelf, wrapped);
    else if (wrapped)
        retire_waiting(model, wrapped);
    if (flights->waiting && flights->waiting_count >= MAX_WAITING)
        retire_waiting(model, flights->waiting);
    if (flights->is_resuming) {
        flights->is_paused = flights->is_resuming = false;
        flights->pauses[(flights->pause_count - 1) % MAX_PAUSES].resumed_correlation = correlation;
    }

    struct flight *flight = memory_new(sizeof *flight);
    *flight = (struct flight){correlation, model->epoch, model->now_ns, node, expected};
    flight->shelf = executable && executable->loops ? &flights->conditional : &flights->settled;
    flight->weight = weight_of(executable);
    TABLE_ADD(flights->table, flight);
    if (!expected) {
        join_settled(model, flight);
        return flight;
    }
    DL_APPEND(flights->waiting, flight);
    flights->waiting_count++;
    if (!flights->unchecked)
        flights->unchecked = flight;
    return flight;
}

static bool place(struct model *model, const struct record *record)
{
    struct flight *flight = record->correlation ? find(model->flights, record->correlation) : NULL;
    if (!flight)
        return loops_take_record(model, record);

    bool was_expected = true;
    if (is_current(model, flight) && flight->replay)
        was_expected = replay_take_record(model, flight->replay, record);
    else if (is_current(model, flight))
        execution_add_eager(model, flight, record);

    flight->received += was_expected;
    if (!flight->is_settled && flight->received >= flight->expected) {
        leave_waiting(model->flights, flight);
        join_settled(model, flight);
        if (flight->replay)
            replay_settle(model, flight->replay);
    }
    return true;
}

static void give_up_on(struct model *model, const struct record *record)
{
    if (!fell_in_pause(model->flights, record))
        execution_add_unplaced(model, record, UNKNOWN, ++model->ids.execution);
}

void flights_take_record(struct model *model, const struct record *record)
{
    struct flights *flights = model->flights;
    if (place(model, record))
        return;
    if (flights->orphans.count < MAX_ORPHANS)
        APPEND(flights->orphans) = (struct orphan){*record, model->now_ns, model->epoch};
    else
        give_up_on(model, record);
}

static void retry_orphans(struct model *model, int64_t give_up_before_ns)
{
    struct flights *flights = model->flights;
    size_t kept = 0;
    for (size_t i = 0; i < flights->orphans.count; i++) {
        struct orphan *orphan = &flights->orphans.items[i];
        if (place(model, &orphan->record))
            continue;
        if (orphan->arrived_ns >= give_up_before_ns)
            flights->orphans.items[kept++] = *orphan;
        else if (orphan->epoch == model->epoch)
            give_up_on(model, &orphan->record);
    }
    flights->orphans.count = kept;
}

void flights_advance(struct model *model)
{
    retry_orphans(model, model->now_ns - ORPHAN_PATIENCE_NS);
    loops_advance(model, PLACE_CERTAIN);
}

void flights_prepare_commit(struct model *model)
{
    struct flights *flights = model->flights;
    while (flights->unchecked && flights->unchecked->launched_ns < model->now_ns - OVERDUE_NS) {
        if (!flights->unchecked->replay && is_current(model, flights->unchecked))
            execution_add_untimed(model, flights->unchecked);
        flights->unchecked = flights->unchecked->next;
    }
    replays_queue_rows(model);
}

void flights_finish(struct model *model)
{
    retry_orphans(model, INT64_MAX);
    loops_advance(model, PLACE_ALL);
    while (model->flights->waiting)
        retire_waiting(model, model->flights->waiting);
    lighten(model, &model->flights->settled, 0);
    lighten(model, &model->flights->conditional, 0);
}
