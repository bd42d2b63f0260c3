/* Sampling never costs other work its records, with a stand-in for CUPTI's switch. */
#include "suite.h"

#include "source/cupti/activity/activity_control.h"
#include "source/cupti/library.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum {
    GRAPH_EXEC = 1,
    OTHER_GRAPH_EXEC,
    PERIOD = 1000000, /* so that only an executable's first replay has its turn */
    KIND_COUNT = 4,
    RACE_ROUNDS = 20000,
};

static atomic_int enabled_kinds;

static CUptiResult enable(CUpti_ActivityKind kind)
{
    (void)kind;
    enabled_kinds++;
    return CUPTI_SUCCESS;
}

static CUptiResult disable(CUpti_ActivityKind kind)
{
    (void)kind;
    enabled_kinds--;
    return CUPTI_SUCCESS;
}

static bool are_records_on(void)
{
    return enabled_kinds == KIND_COUNT;
}

static enum launch_detail replay(uint64_t exec)
{
    enum launch_detail detail;
    ck_assert(activity_control_enter_replay(exec, &detail));
    if (detail != DETAIL_COUNTED)
        activity_control_leave();
    return detail;
}

/* Each test begins with the records off for a counted replay. */
static void set_up(void)
{
    cupti.cuptiActivityEnable = enable;
    cupti.cuptiActivityDisable = disable;
    activity_control_start((struct replay_sampling){MODE_SAMPLE, PERIOD});
    activity_control_set_recording(true);
    ck_assert_int_eq(replay(GRAPH_EXEC), DETAIL_NODES);
    ck_assert_int_eq(replay(GRAPH_EXEC), DETAIL_COUNTED);
    ck_assert_int_eq(enabled_kinds, 0);
}

START_TEST(records_stay_on_throughout_an_eager_launch)
{
    ck_assert(activity_control_enter());
    ck_assert(are_records_on());
    ck_assert_int_eq(replay(GRAPH_EXEC), DETAIL_NODES);
    ck_assert(are_records_on());
    activity_control_leave();
    ck_assert_int_eq(replay(GRAPH_EXEC), DETAIL_COUNTED);
}
END_TEST

START_TEST(records_stay_on_throughout_a_traced_replay)
{
    enum launch_detail detail;
    ck_assert(activity_control_enter_replay(OTHER_GRAPH_EXEC, &detail));
    ck_assert_int_eq(replay(GRAPH_EXEC), DETAIL_NODES);
    ck_assert(are_records_on());
}
END_TEST

START_TEST(records_stay_on_throughout_a_build)
{
    activity_control_enter_build();
    ck_assert(are_records_on());
    ck_assert_int_eq(replay(GRAPH_EXEC), DETAIL_NODES);
    activity_control_set_recording(false);
    ck_assert(are_records_on());
    activity_control_leave_build();
    ck_assert_int_eq(enabled_kinds, 0);
}
END_TEST

START_TEST(a_new_graph_exec_with_an_old_handle_has_its_first_replay_traced)
{
    activity_control_forget_graph_exec(GRAPH_EXEC);
    ck_assert_int_eq(replay(GRAPH_EXEC), DETAIL_NODES);
}
END_TEST

/* Replays, unlike eager work, do not make the other thread hold off, so the switch keeps moving. */
static void *trace_replays(void *losses)
{
    activity_control_always_trace(OTHER_GRAPH_EXEC);
    for (int round = 0; round < RACE_ROUNDS; round++) {
        enum launch_detail detail;
        activity_control_enter_replay(OTHER_GRAPH_EXEC, &detail);
        sched_yield();
        *(int *)losses += detail != DETAIL_NODES || !are_records_on();
        activity_control_leave();
    }
    return NULL;
}

START_TEST(a_thread_that_races_with_the_switch_loses_nothing)
{
    int losses = 0;
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, trace_replays, &losses), 0);
    for (int round = 0; round < RACE_ROUNDS; round++)
        replay(GRAPH_EXEC);
    pthread_join(thread, NULL);
    ck_assert_int_eq(losses, 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, NULL);
    tcase_add_test(tests, records_stay_on_throughout_an_eager_launch);
    tcase_add_test(tests, records_stay_on_throughout_a_traced_replay);
    tcase_add_test(tests, records_stay_on_throughout_a_build);
    tcase_add_test(tests, a_new_graph_exec_with_an_old_handle_has_its_first_replay_traced);
    tcase_add_test(tests, a_thread_that_races_with_the_switch_loses_nothing);
}
