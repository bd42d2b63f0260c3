/* Records of launches that were not seen: no loss if they fell in a pause or before a clear. */
#include "script.h"
#include "suite.h"

#include "base/clock.h"

enum {
    ROOMY = 1000
};

static void set_recording(bool is_recording)
{
    script_send((struct event){EVENT_RECORDING, .is_recording = is_recording}, NULL, 0);
}

/* Takes a second, of which it spends the first instant. */
static void run_kernel(uint32_t correlation_id, bool is_seen)
{
    if (is_seen)
        script_launch("k", correlation_id);
    script_record("k", correlation_id, 0, model->now_ns, model->now_ns + 5);
    script_wait(SECOND_NS);
}

START_TEST(work_of_a_pause_stays_out_when_the_program_ends_soon_after)
{
    script_begin(ROOMY);
    set_recording(false);
    run_kernel(1, false);
    set_recording(true);
    run_kernel(2, true);
    script_send((struct event){EVENT_DEVICE_DETACHED}, NULL, 0);
    script_finish();

    ck_assert_int_eq(script_diagnosed(DIAGNOSTIC_WORK_UNPLACED), 0);
    ck_assert_uint_eq(model->changes.executions.count, 1);
}
END_TEST

START_TEST(only_unseen_work_between_pauses_is_a_loss)
{
    script_begin(ROOMY);
    for (uint32_t correlation_id = 1; correlation_id < 10; correlation_id += 3) {
        set_recording(false);
        run_kernel(correlation_id, false);
        set_recording(true);
        run_kernel(correlation_id + 1, true);
        run_kernel(correlation_id + 2, false);
    }
    script_finish();

    ck_assert_int_eq(script_diagnosed(DIAGNOSTIC_WORK_UNPLACED), 3);
}
END_TEST

/* In each pause, a call that began before it returns only once recording has resumed. */
START_TEST(discarded_work_stays_out_of_many_short_pauses)
{
    script_begin(ROOMY);
    for (uint32_t id = 1; id < 1000; id += 2) {
        set_recording(false);
        script_send((struct event){EVENT_WORK_DISCARDED, .work.correlation_id = id + 1}, NULL, 0);
        script_record("k", id + 1, 0, model->now_ns, model->now_ns + 5);
        set_recording(true);
        script_launch("k", id);
        script_record("k", id, 0, model->now_ns, model->now_ns + 5);
        script_wait(20 * MILLISECOND_NS);
    }
    script_finish();

    ck_assert_int_eq(script_diagnosed(DIAGNOSTIC_WORK_UNPLACED), 0);
    ck_assert_int_eq(script_diagnosed(DIAGNOSTIC_WORK_UNTIMED), 0);
    ck_assert_uint_eq(model->changes.executions.count, 500);
}
END_TEST

START_TEST(unseen_work_before_a_clear_stays_out)
{
    script_begin(ROOMY);
    run_kernel(1, false);
    script_send((struct event){EVENT_CLEAR}, NULL, 0);
    run_kernel(2, true);
    script_finish();

    ck_assert_int_eq(script_diagnosed(DIAGNOSTIC_WORK_UNPLACED), 0);
    ck_assert_uint_eq(model->changes.executions.count, 1);
}
END_TEST

START_TEST(discarded_records_stay_out_however_late_they_come)
{
    script_begin(ROOMY);
    script_build(EVENT_INSTANTIATED, (struct sketch_node[]){{'a', ""}, {0}});
    script_send((struct event){EVENT_GRAPH_LAUNCH,
                               .replay = {{STREAM}, GRAPH_EXEC, 0, 1, DETAIL_COUNTED, true}},
                NULL, 0);
    for (uint32_t correlation_id = 2; correlation_id < 20000; correlation_id++) {
        script_launch("k", correlation_id);
        script_record("k", correlation_id, 0, 200, 210);
    }
    script_commit();
    script_record("k", 1, 1, 100, SECOND_NS);
    script_finish();

    ck_assert_uint_eq(model->changes.executions.count, 0);
    ck_assert_int_eq(script_diagnosed(DIAGNOSTIC_WORK_UNTIMED), 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, discarded_records_stay_out_however_late_they_come);
    tcase_add_test(tests, work_of_a_pause_stays_out_when_the_program_ends_soon_after);
    tcase_add_test(tests, only_unseen_work_between_pauses_is_a_loss);
    tcase_add_test(tests, discarded_work_stays_out_of_many_short_pauses);
    tcase_add_test(tests, unseen_work_before_a_clear_stays_out);
}
