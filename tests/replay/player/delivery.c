#include "player/delivery.h"

#include "format/fatal.h"
#include "player/activity.h"
#include "player/faults.h"
#include "player/launches.h"
#include "standin/standin.h"

static struct {
    const struct entry *entries;
    const struct options *options;
    struct launch_link *links;
    uint64_t *kinds_after; /* for each enter callback, the kinds enabled when it returned */
    bool *is_taken;        /* for each record */
    size_t records_left, drops_left;
    size_t *held, held_count;
} state;

void delivery_prepare(const struct recording *recording, const struct options *options)
{
    state.entries = recording->entries;
    state.options = options;
    state.links = launches_link(recording);
    state.kinds_after = allocate(recording->entry_count, sizeof *state.kinds_after);
    state.is_taken = allocate(recording->entry_count, sizeof *state.is_taken);
    for (size_t i = 0; i < recording->entry_count; i++)
        state.records_left += recording->entries[i].kind == ENTRY_RECORD;
    state.drops_left = (size_t)options->drop_count;
    state.held = allocate(state.records_left, sizeof *state.held);
}

void delivery_after_enter(size_t call)
{
    state.kinds_after[call] = standin_enabled_kinds();
    standin_reserve_place();
}

static bool was_enabled(size_t record)
{
    size_t launch = state.links[record].launch;
    uint64_t kinds = launch ? state.kinds_after[launch] : standin_enabled_kinds();
    const struct entry *entry = &state.entries[record];
    bool is_peer_copy = state.options->peer_copies && activity_is_device_copy(entry);
    return kinds >> (is_peer_copy ? CUPTI_ACTIVITY_KIND_MEMCPY2 : entry->id) & 1;
}

void delivery_add_record(size_t record)
{
    if (state.is_taken[record])
        return;
    state.is_taken[record] = true;
    bool is_unlucky = chance_below(state.records_left--) < state.drops_left;
    if (!was_enabled(record))
        return;
    if (is_unlucky) {
        state.drops_left--;
        standin_drop_record();
    } else {
        state.held[state.held_count++] = record;
    }
}

static void shuffle_held(void)
{
    for (size_t count = state.held_count; count > 1; count--) {
        size_t chosen = chance_below(count);
        size_t last = state.held[count - 1];
        state.held[count - 1] = state.held[chosen];
        state.held[chosen] = last;
    }
}

static void queue_held(bool keeps_some)
{
    if (state.options->shuffle)
        shuffle_held();
    size_t kept = 0;
    for (size_t i = 0; i < state.held_count; i++) {
        const struct entry *record = &state.entries[state.held[i]];
        if (keeps_some && chance_below(4) == 0)
            state.held[kept++] = state.held[i];
        else
            standin_queue_record(record->body, record->size);
    }
    state.held_count = kept;
}

void delivery_complete(void)
{
    queue_held(state.options->late);
    standin_deliver();
}

void delivery_before_exit(size_t call)
{
    if (!state.options->early || !state.links[call].next_record)
        return;
    for (size_t i = state.links[call].next_record; i; i = state.links[i].next_record)
        delivery_add_record(i);
    delivery_complete();
}

void delivery_leave_rest(void)
{
    queue_held(false);
}
