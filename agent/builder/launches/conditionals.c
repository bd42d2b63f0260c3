#include "builder/launches/conditionals.h"

#include "base/clock.h"
#include "builder/launches/executions.h"
#include "builder/launches/replays.h"

/* A launch call that has not returned may already have made records. */
#define CALL_PATIENCE_NS (50 * MILLISECOND_NS)

enum {
    MAX_KEPT_RECORDS = 1 << 17
};

/* Where a slot stands to the work that every replay is sure to run. */
enum {
    FOLLOWS_SURE_WORK = 1,
    PRECEDES_SURE_WORK = 2,
    IS_SURE_WORK = 4
};

struct loops {
    struct executable *executable;
    unsigned char *standing;   /* of each slot */
    struct replay *replays;    /* oldest first */
    int64_t forgotten_id;      /* of the newest replay that has left that list; 0 if none has */
    struct interval forgotten; /* its anchor */
    ARRAY(struct record) kept;
    struct loops *prev, *next;
};

static bool raise_standing(unsigned char *standing, unsigned char flags)
{
    bool is_raised = (*standing & flags) != flags;
    *standing |= flags;
    return is_raised;
}

static bool spread_standing(const struct plan *plan, unsigned char *standing, uint32_t index)
{
    const struct slot *slot = &plan->slots[index];
    bool is_raised = false;
    for (uint32_t e = 0; e < slot->edge_count; e++) {
        uint32_t from = plan->edges[slot->first_edge + e].from;
        if (standing[from] & (IS_SURE_WORK | FOLLOWS_SURE_WORK))
            is_raised |= raise_standing(&standing[index], FOLLOWS_SURE_WORK);
        if (standing[index] & (IS_SURE_WORK | PRECEDES_SURE_WORK))
            is_raised |= raise_standing(&standing[from], PRECEDES_SURE_WORK);
    }
    if (slot->owner != NO_INDEX) {
        is_raised |= raise_standing(&standing[slot->owner], standing[index] & IS_SURE_WORK);
        is_raised |= raise_standing(&standing[index], standing[slot->owner] &
                                                          (FOLLOWS_SURE_WORK | PRECEDES_SURE_WORK));
    }
    return is_raised;
}

void loops_add(struct model *model, struct executable *executable)
{
    const struct plan *plan = executable->plan;
    struct loops *loops = executable->loops = memory_new(sizeof *loops);
    loops->executable = executable;
    loops->standing = memory_new(plan->slot_count);
    DL_APPEND(model->loops, loops);

    for (uint32_t i = 0; i < plan->slot_count; i++)
        if (slot_is_measured(&plan->slots[i]) && !plan->slots[i].is_conditional)
            loops->standing[i] = IS_SURE_WORK;
    for (bool is_raised = true; is_raised;) {
        is_raised = false;
        for (uint32_t i = 0; i < plan->slot_count; i++) {
            is_raised |= spread_standing(plan, loops->standing, i);
            is_raised |= spread_standing(plan, loops->standing, plan->slot_count - 1 - i);
        }
    }
}

static void lose_record(struct model *model, const struct record *record)
{
    execution_add_unplaced(model, record, UNKNOWN, ++model->ids.execution);
}

void loops_remove(struct model *model, struct executable *executable)
{
    struct loops *loops = executable->loops;
    if (!loops)
        return;
    for (size_t i = 0; i < loops->kept.count; i++)
        lose_record(model, &loops->kept.items[i]);
    DL_DELETE(model->loops, loops);
    free(loops->kept.items);
    free(loops->standing);
    free(loops);
}

void loops_add_replay(struct replay *replay)
{
    if (replay->executable && replay->executable->loops)
        DL_APPEND(replay->executable->loops->replays, replay);
}

void loops_remove_replay(struct replay *replay)
{
    struct loops *loops = replay->executable ? replay->executable->loops : NULL;
    if (!loops)
        return;
    if (replay->row.id > loops->forgotten_id) {
        loops->forgotten_id = replay->row.id;
        loops->forgotten = replay->anchor;
    }
    DL_DELETE(loops->replays, replay);
}

/* Whether the record belongs to `next` or a later replay, rather than to the one with `anchor`. */
static bool is_past(struct interval anchor, const struct replay *next, const struct record *record,
                    unsigned char standing)
{
    if ((standing & PRECEDES_SURE_WORK) && anchor.end_ns != UNKNOWN)
        return record->start_ns >= anchor.end_ns;
    if (next->anchor.start_ns != UNKNOWN)
        return record->start_ns >= next->anchor.start_ns;
    return record->start_ns >= next->row.host_ns;
}

/* Work beside the sure work may begin before it, and is then told by the forgotten replay's end. */
static bool is_of_forgotten(const struct loops *loops, const struct record *record,
                            unsigned char standing)
{
    if (!(standing & FOLLOWS_SURE_WORK))
        standing = PRECEDES_SURE_WORK;
    return loops->forgotten_id && record->is_timed &&
           !is_past(loops->forgotten, loops->replays, record, standing);
}

static int compare_starts(const void *a, const void *b)
{
    int64_t left = ((const struct record *)a)->start_ns;
    int64_t right = ((const struct record *)b)->start_ns;
    return (left > right) - (left < right);
}

/* The newest replay that had ended before the record began, or the oldest. */
static struct replay *first_candidate(const struct loops *loops, const struct record *record)
{
    struct replay *replay = loops->replays ? loops->replays->prev : NULL;
    while (replay != loops->replays &&
           (replay->anchor.end_ns == UNKNOWN || replay->anchor.end_ns > record->start_ns))
        replay = replay->prev;
    return replay;
}

/* The next replay that is known to have begun, or NULL. */
static struct replay *next_begun(const struct replay *replay)
{
    struct replay *next = replay ? replay->next : NULL;
    while (next && next->anchor.start_ns == UNKNOWN)
        next = next->next;
    return next;
}

/* A record waits for the sure work of its replay and of the next, which CUPTI may hold back for
 * good. The records of later replays pass it. */
static void place_kept(struct model *model, struct loops *loops, enum haste haste)
{
    bool must_place = haste == PLACE_ALL;
    int64_t calm_ns = haste == PLACE_FLUSHED ? INT64_MAX : model->now_ns - CALL_PATIENCE_NS;
    struct record *records = loops->kept.items;
    qsort(records, loops->kept.count, sizeof *records, compare_starts);
    struct replay *replay = first_candidate(loops, records), *begun = next_begun(replay);
    size_t waiting_count = 0;
    for (size_t i = 0; i < loops->kept.count; i++) {
        const struct record *record = &records[i];
        /* With no time the launch is a guess, but the node is not, unless there were updates. */
        if (!replay || (!record->is_timed && loops->executable->has_changed)) {
            if (!must_place && !replay)
                return;
            lose_record(model, record);
            continue;
        }
        unsigned char standing =
            loops->standing[executable_slot(loops->executable, record->graph_node)];
        if (is_of_forgotten(loops, record, standing)) {
            lose_record(model, record);
            continue;
        }
        while (begun && record->is_timed && begun->anchor.start_ns <= record->start_ns) {
            replay = begun;
            begun = next_begun(begun);
        }
        while (replay->flight->is_settled && replay->next && replay->next->flight->is_settled &&
               is_past(replay->anchor, replay->next, record, standing))
            replay = replay->next;
        bool is_certain =
            replay->flight->is_settled &&
            (replay->next ? replay->next->flight->is_settled : record->end_ns < calm_ns);
        if (!is_certain && !must_place) {
            records[waiting_count++] = *record;
            continue;
        }
        while (!is_certain && replay->next &&
               is_past(replay->anchor, replay->next, record, standing))
            replay = replay->next;
        if (replay->flight->epoch == model->epoch) {
            replay_take_record(model, replay, record);
            model_diagnose(model, DIAGNOSTIC_LAUNCH_INFERRED, 1, "");
        }
    }
    loops->kept.count = waiting_count;
}

bool loops_take_record(struct model *model, const struct record *record)
{
    if (record->correlation || !record->graph_node)
        return false;
    for (struct loops *loops = model->loops; loops; loops = loops->next) {
        if (executable_slot(loops->executable, record->graph_node) == NO_INDEX)
            continue;
        if (loops->kept.count >= MAX_KEPT_RECORDS)
            place_kept(model, loops, PLACE_ALL);
        APPEND(loops->kept) = *record;
        return true;
    }
    return false;
}

void loops_advance(struct model *model, enum haste haste)
{
    for (struct loops *loops = model->loops; loops; loops = loops->next)
        if (loops->kept.count)
            place_kept(model, loops, haste);
}
