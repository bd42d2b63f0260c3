/* Sampling and pauses cost no other work its records or its times, with a stand-in for CUPTI. */
#include "suite.h"

#include "source/cupti/activity/activity_control.h"
#include "source/cupti/activity/replay_policy.h"
#include "source/cupti/library.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    EXEC = 1,
    OTHER_EXEC,
    EXEC_COUNT = 4,
    NODE_COUNT = 300,
    LONG_PERIOD = 1000000, /* so that only an executable's first replay is due */
    BUFFER_SLOTS = 100000,
    RACE_ROUNDS = 20000,
};

#define BIT(kind) (UINT64_C(1) << CUPTI_ACTIVITY_KIND_##kind)
#define USUAL_KINDS (BIT(CONCURRENT_KERNEL) | BIT(MEMCPY) | BIT(MEMSET))

static _Atomic uint64_t enabled_kinds;

static CUptiResult enable(CUpti_ActivityKind kind)
{
    enabled_kinds |= UINT64_C(1) << kind;
    return CUPTI_SUCCESS;
}

static CUptiResult disable(CUpti_ActivityKind kind)
{
    enabled_kinds &= ~(UINT64_C(1) << kind);
    return CUPTI_SUCCESS;
}

static bool are_records_on(void)
{
    return (enabled_kinds & USUAL_KINDS) == USUAL_KINDS;
}

static void start(enum mode mode, uint32_t period, bool is_recording)
{
    cupti.cuptiActivityEnable = enable;
    cupti.cuptiActivityDisable = disable;
    activity_control_start((struct replay_sampling){mode, period});
    activity_control_set_recording(is_recording);
    for (uint64_t exec = 1; exec <= EXEC_COUNT; exec++)
        replay_policy_note_build(exec, true, NODE_COUNT, false);
}

/* 'T' if it is timed, 'd' if its records are discarded, and '-' if it has none. */
static char replay(uint64_t exec)
{
    struct replay_call call = replay_policy_enter(exec);
    bool had_records = are_records_on();
    ck_assert_int_eq(replay_policy_leave(&call, true), had_records);
    ck_assert(had_records || call.detail != DETAIL_NODES);
    return "-dT"[had_records + (call.detail == DETAIL_NODES)];
}

static void assert_replays(uint64_t exec, const char *expected)
{
    for (const char *next = expected; *next; next++)
        ck_assert_msg(replay(exec) == *next, "replay %td of %s differs", next - expected, expected);
}

START_TEST(one_replay_after_each_timed_one_has_records_too)
{
    start(MODE_SAMPLE, 5, true);
    assert_replays(EXEC, "Td---Td---T");
}
END_TEST

START_TEST(a_pause_begins_with_one_such_replay_of_each_executable_that_has_run)
{
    start(MODE_FULL, 1, false);
    assert_replays(EXEC, "--");
    activity_control_set_recording(true);
    assert_replays(EXEC, "TT");
    activity_control_set_recording(false);
    assert_replays(EXEC, "d--");
    assert_replays(OTHER_EXEC, "--");
}
END_TEST

START_TEST(a_cupti_that_can_deadlock_never_has_its_records_switched_off)
{
    cupti.version = 130000;
    start(MODE_SAMPLE, 3, true);
    cupti.cuptiActivityDisable = NULL;
    assert_replays(EXEC, "TddT");
    activity_control_set_recording(false);
    assert_replays(EXEC, "ddd");
}
END_TEST

static const struct {
    uint32_t version;
    uint64_t kinds;
} kinds_by_version[] = {
    {22, USUAL_KINDS | BIT(MEMCPY2)},
    {26, USUAL_KINDS | BIT(MEMCPY2)},
    {27, USUAL_KINDS},
    {28, USUAL_KINDS},
    {130001, USUAL_KINDS},
    {130101, USUAL_KINDS},
    {130200, USUAL_KINDS | BIT(MEMCPY2)},
};

START_TEST(peer_copies_have_no_records_where_those_fault_the_gpu)
{
    cupti.version = kinds_by_version[_i].version;
    start(MODE_FULL, 1, true);
    ck_assert_uint_eq(enabled_kinds, kinds_by_version[_i].kinds);
    activity_control_set_recording(false);
    ck_assert_uint_eq(enabled_kinds, 0);
}
END_TEST

START_TEST(a_launch_that_fails_moves_no_slot)
{
    start(MODE_SAMPLE, LONG_PERIOD, true);
    assert_replays(EXEC, "T");
    struct replay_call call = replay_policy_enter(EXEC);
    replay_policy_leave(&call, false);
    assert_replays(EXEC, "d-");
}
END_TEST

START_TEST(an_update_keeps_the_slots_and_a_new_executable_has_none)
{
    start(MODE_SAMPLE, LONG_PERIOD, true);
    assert_replays(EXEC, "T");
    replay_policy_note_build(EXEC, false, NODE_COUNT, false);
    assert_replays(EXEC, "d-");
    replay_policy_forget(EXEC);
    replay_policy_note_build(EXEC, true, NODE_COUNT, false);
    assert_replays(EXEC, "Td-");
}
END_TEST

START_TEST(conditionals_and_unknown_graphs_never_go_without_records)
{
    start(MODE_SAMPLE, LONG_PERIOD, true);
    replay_policy_note_build(EXEC, true, NODE_COUNT, true);
    replay_policy_forget(OTHER_EXEC);
    assert_replays(EXEC, "TTT");
    assert_replays(OTHER_EXEC, "Tdd");
    activity_control_set_recording(false);
    assert_replays(EXEC, "ddd");
    ck_assert_uint_eq(enabled_kinds, 0);
}
END_TEST

START_TEST(a_conditional_may_have_taken_the_slots_of_other_graphs)
{
    start(MODE_SAMPLE, LONG_PERIOD, true);
    replay_policy_note_build(OTHER_EXEC, true, NODE_COUNT, true);
    assert_replays(EXEC, "Td--");
    assert_replays(OTHER_EXEC, "T");
    assert_replays(EXEC, "d--");
}
END_TEST

START_TEST(records_stay_on_throughout_an_eager_launch)
{
    start(MODE_SAMPLE, LONG_PERIOD, true);
    assert_replays(EXEC, "Td-");
    ck_assert_int_eq(activity_control_enter_eager(), HOLD_ON_FOR_TRACE);
    ck_assert(are_records_on());
    assert_replays(EXEC, "d");
    activity_control_end_hold(HOLD_ON_FOR_TRACE);
    assert_replays(EXEC, "-");
}
END_TEST

START_TEST(a_pause_waits_for_a_timed_replay_that_is_being_launched)
{
    start(MODE_FULL, 1, true);
    struct replay_call call = replay_policy_enter(EXEC);
    activity_control_set_recording(false);
    ck_assert(are_records_on());
    replay_policy_leave(&call, true);
    ck_assert_uint_eq(enabled_kinds, 0);
}
END_TEST

START_TEST(a_pause_waits_for_an_eager_launch)
{
    start(MODE_FULL, 1, true);
    enum records_hold records = activity_control_enter_eager();
    activity_control_set_recording(false);
    ck_assert(are_records_on());
    activity_control_end_hold(records);
    ck_assert_uint_eq(enabled_kinds, 0);
}
END_TEST

START_TEST(the_exit_switches_records_off_beside_eager_work_and_never_on)
{
    start(MODE_SAMPLE, LONG_PERIOD, true);
    assert_replays(EXEC, _i ? "Td-" : "T");
    enum records_hold hold = activity_control_begin_exit();
    activity_control_set_recording(false);
    ck_assert_int_eq(activity_control_enter_eager(), HOLD_NONE);
    ck_assert_int_eq(are_records_on(), !_i);
    activity_control_end_hold(hold);
    ck_assert_uint_eq(enabled_kinds, 0);
}
END_TEST

static void *start_recording(void *unused)
{
    activity_control_set_recording(true);
    return unused;
}

START_TEST(a_start_waits_for_a_launch_that_has_no_records)
{
    start(_i == 2 ? MODE_GRAPH : MODE_FULL, 1, false);
    enabled_kinds = 0; /* but for whole graphs */
    struct replay_call call = _i ? replay_policy_enter(EXEC) : (struct replay_call){0};
    enum records_hold records = _i ? HOLD_NONE : activity_control_enter_eager();
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, start_recording, NULL), 0);
    usleep(20000);
    ck_assert_uint_eq(enabled_kinds, 0);
    if (_i)
        replay_policy_leave(&call, true);
    activity_control_end_hold(records);
    pthread_join(thread, NULL);
    ck_assert(are_records_on());
}
END_TEST

static void *hold_records(void *has_begun)
{
    *(atomic_bool *)has_begun = true;
    activity_control_hold();
    return NULL;
}

static void *launch_once(void *had_records)
{
    enum records_hold records = activity_control_enter_eager();
    *(bool *)had_records = are_records_on();
    activity_control_end_hold(records);
    return NULL;
}

START_TEST(a_waiting_hold_lets_pass_the_launch_that_a_copy_waits_for)
{
    start(MODE_FULL, 1, false);
    enum records_hold copy = activity_control_enter_eager();
    pthread_t holder, launcher;
    atomic_bool has_begun = false;
    ck_assert_int_eq(pthread_create(&holder, NULL, hold_records, &has_begun), 0);
    while (!has_begun)
        sched_yield();
    usleep(20000);
    bool had_records = true;
    ck_assert_int_eq(pthread_create(&launcher, NULL, launch_once, &had_records), 0);
    pthread_join(launcher, NULL);
    ck_assert(!had_records);
    ck_assert_uint_eq(enabled_kinds, 0);

    activity_control_end_hold(copy);
    ck_assert_int_eq(_i ? activity_control_hold_as_is() : activity_control_enter_eager(), HOLD_ON);
    pthread_join(holder, NULL);
    ck_assert(are_records_on());
}
END_TEST

/* Each copy outlasts a waiting hold's first turn. */
static void *copy_until_records_are_on(void *interruptions)
{
    enum records_hold records;
    while ((records = activity_control_enter_eager()) == HOLD_OFF) {
        usleep(150000);
        *(atomic_int *)interruptions += enabled_kinds != 0;
        activity_control_end_hold(records);
    }
    return NULL;
}

START_TEST(a_hold_finds_a_moment_between_long_copies_that_overlap)
{
    start(MODE_FULL, 1, false);
    atomic_int interruptions = 0;
    pthread_t threads[2];
    for (int i = 0; i < 2; i++) {
        ck_assert_int_eq(
            pthread_create(&threads[i], NULL, copy_until_records_are_on, &interruptions), 0);
        usleep(75000);
    }
    activity_control_hold();
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    ck_assert_int_eq(interruptions, 0);
}
END_TEST

START_TEST(a_replay_that_the_switch_interrupts_may_have_records)
{
    start(MODE_SAMPLE, LONG_PERIOD, true);
    assert_replays(EXEC, "Td");
    struct replay_call call = replay_policy_enter(EXEC);
    activity_control_hold();
    activity_control_release();
    ck_assert(are_records_on());
    ck_assert(replay_policy_leave(&call, true));
    assert_replays(EXEC, "ddd"); /* so that the wait does not recur at once */
}
END_TEST

/* CUPTI at its worst: one buffer of slots, reused as soon as it is full. */
START_TEST(no_launch_writes_to_a_slot_whose_record_is_stored)
{
    static bool is_stored[BUFFER_SLOTS];
    static const uint32_t periods[] = {1, 2, 7, 100, LONG_PERIOD};
    int64_t next_slot = 0, first_slots[EXEC_COUNT] = {-1, -1, -1, -1};
    int unrecorded_count = 0;
    unsigned seed = 12;
    start(_i ? MODE_SAMPLE : MODE_FULL, periods[_i], true);

    for (int round = 0; round < 20000; round++) {
        int choice = rand_r(&seed) % 1000;
        int exec = choice % 3 || choice > 30 ? choice % 3 : 3; /* the last one runs seldom */
        if (choice > 990)
            activity_control_set_recording(!activity_control_is_recording());
        for (int i = 0; i < 100 && choice % 2; i++) {
            enum records_hold records = activity_control_enter_eager();
            if (records != HOLD_OFF)
                is_stored[next_slot++ % BUFFER_SLOTS] = records == HOLD_ON_FOR_TRACE;
            activity_control_end_hold(records);
        }

        char kind = replay((uint64_t)exec + 1);
        unrecorded_count += kind == '-';
        if (kind != '-')
            first_slots[exec] = next_slot;
        bool has_harmed = false;
        for (int i = 0; i < NODE_COUNT && first_slots[exec] >= 0; i++) {
            if (kind == '-')
                has_harmed |= is_stored[(first_slots[exec] + i) % BUFFER_SLOTS];
            else
                is_stored[next_slot++ % BUFFER_SLOTS] = kind == 'T';
        }
        ck_assert_msg(!has_harmed, "round %d overwrote a stored time", round);
    }
    ck_assert_int_gt(unrecorded_count, 5000);
}
END_TEST

/* Replays, unlike eager work, do not make the other thread hold off, so the switch keeps moving. */
static void *time_replays(void *losses)
{
    for (int round = 0; round < RACE_ROUNDS; round++) {
        struct replay_call call = replay_policy_enter(OTHER_EXEC);
        sched_yield();
        *(int *)losses += call.detail != DETAIL_NODES || !are_records_on();
        replay_policy_leave(&call, true);
    }
    return NULL;
}

START_TEST(a_thread_that_races_with_the_switch_loses_nothing)
{
    start(MODE_SAMPLE, LONG_PERIOD, true);
    replay_policy_note_build(OTHER_EXEC, true, 1, true);
    int losses = 0;
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, time_replays, &losses), 0);
    for (int round = 0; round < RACE_ROUNDS; round++) {
        struct replay_call call = replay_policy_enter(EXEC);
        replay_policy_leave(&call, true);
    }
    pthread_join(thread, NULL);
    ck_assert_int_eq(losses, 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, one_replay_after_each_timed_one_has_records_too);
    tcase_add_test(tests, a_pause_begins_with_one_such_replay_of_each_executable_that_has_run);
    tcase_add_test(tests, a_cupti_that_can_deadlock_never_has_its_records_switched_off);
    tcase_add_loop_test(tests, peer_copies_have_no_records_where_those_fault_the_gpu, 0,
                        sizeof kinds_by_version / sizeof *kinds_by_version);
    tcase_add_test(tests, a_launch_that_fails_moves_no_slot);
    tcase_add_test(tests, an_update_keeps_the_slots_and_a_new_executable_has_none);
    tcase_add_test(tests, conditionals_and_unknown_graphs_never_go_without_records);
    tcase_add_test(tests, a_conditional_may_have_taken_the_slots_of_other_graphs);
    tcase_add_test(tests, records_stay_on_throughout_an_eager_launch);
    tcase_add_test(tests, a_pause_waits_for_a_timed_replay_that_is_being_launched);
    tcase_add_test(tests, a_pause_waits_for_an_eager_launch);
    tcase_add_loop_test(tests, the_exit_switches_records_off_beside_eager_work_and_never_on, 0, 2);
    tcase_add_loop_test(tests, a_start_waits_for_a_launch_that_has_no_records, 0, 3);
    tcase_add_loop_test(tests, a_waiting_hold_lets_pass_the_launch_that_a_copy_waits_for, 0, 2);
    tcase_add_test(tests, a_hold_finds_a_moment_between_long_copies_that_overlap);
    tcase_add_test(tests, a_replay_that_the_switch_interrupts_may_have_records);
    tcase_add_loop_test(tests, no_launch_writes_to_a_slot_whose_record_is_stored, 0, 5);
    tcase_add_test(tests, a_thread_that_races_with_the_switch_loses_nothing);
}
