#include "source/cupti/activity/replay_policy.h"

#include "source/cupti/activity/activity.h"
#include "source/cupti/activity/whole_graphs.h"

#include <pthread.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

struct exec_state {
    uint64_t exec;
    uint64_t replay_count; /* while recording */
    uint64_t node_count;

    /* It may be launched with records off while fewer slots than this have been taken. */
    uint64_t slot_limit;

    /* The records of a body name no launch. They are told apart by the times of each replay's
     * other nodes, so every replay needs records. */
    bool has_conditional;
    bool launches_graphs; /* whose records are told apart in the same way */
    bool is_whole;        /* see whole_graphs.h */
    UT_hash_handle hh;
};

/* CUPTI is never called under it, as the driver may hold its own locks when it reports an
 * executable's end. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct exec_state *states;

static struct exec_state *state_find(uint64_t exec)
{
    struct exec_state *state;
    HASH_FIND(hh, states, &exec, sizeof exec, state);
    return state;
}

/* NULL if out of memory. An executable of unknown size never goes without records. */
static struct exec_state *state_find_or_add(uint64_t exec)
{
    struct exec_state *state = state_find(exec);
    if (state || !(state = malloc(sizeof *state)))
        return state;
    *state = (struct exec_state){exec, .node_count = SAFE_SLOT_DISTANCE};
    HASH_ADD(hh, states, exec, sizeof exec, state);
    if (state->hh.tbl)
        return state;
    free(state);
    return NULL;
}

void replay_policy_note_build(uint64_t exec, bool is_new, uint32_t node_count, bool has_conditional)
{
    pthread_mutex_lock(&lock);
    struct exec_state *state = state_find_or_add(exec);
    if (state) {
        state->node_count = node_count;
        state->has_conditional = has_conditional;
        if (is_new)
            state->slot_limit = UINT64_MAX; /* it points at no slots yet */
    }
    pthread_mutex_unlock(&lock);
}

void replay_policy_note_device_work(uint64_t exec, bool is_whole, bool launches_graphs)
{
    pthread_mutex_lock(&lock);
    struct exec_state *state = state_find(exec);
    if (state) {
        state->is_whole |= is_whole;
        state->launches_graphs |= launches_graphs;
    }
    pthread_mutex_unlock(&lock);
}

bool replay_policy_is_whole(uint64_t exec)
{
    pthread_mutex_lock(&lock);
    const struct exec_state *state = state_find(exec);
    bool is_whole = state && state->is_whole;
    pthread_mutex_unlock(&lock);
    return is_whole;
}

void replay_policy_forget(uint64_t exec)
{
    pthread_mutex_lock(&lock);
    struct exec_state *state = state_find(exec);
    if (state)
        HASH_DEL(states, state);
    pthread_mutex_unlock(&lock);
    free(state);
}

static void slot_limit_set(uint64_t exec, uint64_t slot_limit)
{
    pthread_mutex_lock(&lock);
    struct exec_state *state = state_find(exec);
    if (state)
        state->slot_limit = slot_limit;
    pthread_mutex_unlock(&lock);
}

/* Counts the replay, and returns the state before it. */
static struct exec_state state_advance(uint64_t exec, bool is_recording)
{
    struct exec_state before = {exec, .node_count = SAFE_SLOT_DISTANCE};
    pthread_mutex_lock(&lock);
    struct exec_state *state = state_find_or_add(exec);
    if (state) {
        before = *state;
        state->replay_count += is_recording;
    }
    pthread_mutex_unlock(&lock);
    return before;
}

static struct replay_call enter_whole(struct replay_call call)
{
    call.is_whole = true;
    call.hold = activity_control_hold_as_is();
    return call;
}

struct replay_call replay_policy_enter(uint64_t exec)
{
    struct replay_sampling sampling = activity_control_sampling();
    bool is_recording = activity_control_is_recording();
    struct replay_call call = {exec, is_recording ? DETAIL_WHOLE : DETAIL_NONE,
                               .enable_count = activity_control_enable_count()};
    if (sampling.mode == MODE_GRAPH) {
        activity_expect_late_records();
        return enter_whole(call);
    }

    struct exec_state state = state_advance(exec, is_recording);
    bool is_always_timed = state.has_conditional || state.launches_graphs;
    if (is_always_timed || state.is_whole || state.node_count == SAFE_SLOT_DISTANCE)
        activity_expect_late_records();
    if (whole_graphs_enter(state.is_whole))
        return enter_whole(call);
    bool is_due = is_always_timed || state.replay_count % sampling.period == 0;
    if (is_recording)
        call.detail = is_due ? DETAIL_NODES : DETAIL_COUNTED;
    bool needs_records = call.detail == DETAIL_NODES || is_always_timed ||
                         activity_control_take_slots(0) >= state.slot_limit ||
                         !activity_control_try_hold_off();
    call.hold = needs_records ? HOLD_ON : HOLD_OFF;
    if (needs_records) {
        /* A WHILE body takes slots at every iteration, and their number is not known. */
        uint64_t slot_count = state.has_conditional ? SAFE_SLOT_DISTANCE : state.node_count;
        call.first_slot = activity_control_take_slots(slot_count);
        activity_control_hold();
    }
    return call;
}

/* Under the call's hold. */
static bool note_records(const struct replay_call *call, bool has_launched)
{
    if (call->is_whole)
        return false;
    if (call->hold == HOLD_ON) {
        bool is_discarded = has_launched && call->detail != DETAIL_NODES;
        slot_limit_set(call->exec, is_discarded ? call->first_slot + SAFE_SLOT_DISTANCE : 0);
        return true;
    }
    /* Another thread may have given up waiting, and switched the records on during the call. */
    bool may_have_records = activity_control_enable_count() != call->enable_count;
    if (may_have_records)
        slot_limit_set(call->exec, 0);
    return may_have_records;
}

bool replay_policy_leave(const struct replay_call *call, bool has_launched)
{
    whole_graphs_leave();
    bool may_have_records = note_records(call, has_launched);
    activity_control_end_hold(call->hold);
    return may_have_records;
}
