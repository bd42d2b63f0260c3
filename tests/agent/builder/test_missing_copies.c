/* Copies that never give a record, as those between GPUs with some versions of CUPTI. */
#include "script.h"
#include "suite.h"

#include "base/clock.h"
#include "model/node.h"

enum {
    ROOMY = 1000,
    COPY_BYTES = 64
};

static const struct sketch_node two_copies[] = {
    {'a', ""}, {'b', "a", .bytes = COPY_BYTES}, {'c', "b", .bytes = COPY_BYTES}, {0}};

static void copy(enum variant direction, uint32_t correlation_id)
{
    struct event event = {EVENT_WORK, .work = {{NODE_MEMCPY, direction, .bytes = COPY_BYTES},
                                               {STREAM},
                                               .correlation_id = correlation_id}};
    script_send(event, NULL, 0);
}

static void record_copy(uint32_t correlation_id, uint64_t graph_node)
{
    struct record record = {{NODE_MEMCPY, VARIANT_DEVICE_TO_DEVICE, .bytes = COPY_BYTES},
                            .start_ns = 20,
                            .end_ns = 25,
                            .graph_node = graph_node,
                            .correlation_id = correlation_id,
                            .is_timed = true};
    script_send((struct event){EVENT_RECORDS}, &record, sizeof record);
}

static void replay_with_last_copy(uint32_t correlation_id)
{
    script_replay(correlation_id);
    script_record("k", correlation_id, 1, 10, 20);
    record_copy(correlation_id, 3);
}

static void set_up(void)
{
    script_begin(ROOMY);
    script_send((struct event){EVENT_PEER_RECORDS_OFF}, NULL, 0);
    script_build(EVENT_INSTANTIATED, two_copies);
}

static void assert_missing(int64_t count)
{
    ck_assert_int_eq(script_diagnosed(DIAGNOSTIC_WORK_UNTIMED), count);
    ck_assert_int_eq(script_diagnosed(DIAGNOSTIC_COPY_RECORD_MISSING), count);
}

static void assert_last_row_is_untimed(const struct node *node, size_t row_count)
{
    ck_assert_uint_eq(model->changes.executions.count, row_count);
    const struct execution_row *row = &model->changes.executions.items[row_count - 1];
    ck_assert_int_eq(row->node_id, node->id);
    ck_assert_int_eq(row->duration_ns, UNKNOWN);
}

START_TEST(an_eager_copy_is_reported_once_while_the_program_runs)
{
    copy(_i ? VARIANT_NONE : VARIANT_DEVICE_TO_DEVICE, 1);
    script_flush_after(2 * SECOND_NS);
    assert_missing(1);
    script_finish();
    assert_missing(1);
    assert_last_row_is_untimed(script_work_under(0, ""), 1);
}
END_TEST

START_TEST(a_replay_gets_an_untimed_execution_of_the_copy_that_it_lacks)
{
    replay_with_last_copy(1);
    script_flush_after(2 * SECOND_NS);
    assert_missing(1);
    assert_last_row_is_untimed(script_work_under(1, "b"), 3);
    ck_assert_int_eq(script_work_under(0, "")->stats.min_ns, 15);
    script_finish();
    assert_missing(1);
}
END_TEST

START_TEST(a_record_is_awaited_for_as_long_as_its_buffer_is)
{
    copy(VARIANT_DEVICE_TO_DEVICE, 1);
    replay_with_last_copy(2);
    script_wait(100 * SECOND_NS);
    script_send((struct event){EVENT_RECORDS_FLUSHED, .until_ns = 1}, NULL, 0);
    builder_advance(builder, 100 * SECOND_NS);
    record_copy(1, 0);
    record_copy(2, 2);
    script_flush_after(2 * SECOND_NS);
    script_finish();
    assert_missing(0);
}
END_TEST

START_TEST(other_work_is_still_awaited_and_holds_no_copy_back)
{
    script_launch("k", 1);
    copy(VARIANT_HOST_TO_DEVICE, 2);
    script_replay(3);
    copy(VARIANT_DEVICE_TO_DEVICE, 4);
    script_flush_after(2 * SECOND_NS);
    assert_missing(1);
}
END_TEST

START_TEST(with_peer_records_on_a_copy_is_awaited_like_other_work)
{
    builder->are_peer_records_off = false;
    copy(VARIANT_DEVICE_TO_DEVICE, 1);
    script_flush_after(2 * SECOND_NS);
    assert_missing(0);
    script_finish();
    ck_assert_int_eq(script_diagnosed(DIAGNOSTIC_WORK_UNTIMED), 1);
    ck_assert_int_eq(script_diagnosed(DIAGNOSTIC_COPY_RECORD_MISSING), 0);
}
END_TEST

START_TEST(the_last_copies_are_reported_at_the_end)
{
    replay_with_last_copy(1);
    script_flush_after(MILLISECOND_NS);
    assert_missing(0);
    script_finish();
    assert_missing(1);
    assert_last_row_is_untimed(script_work_under(1, "b"), 3);
}
END_TEST

START_TEST(a_copy_from_before_a_clear_is_no_loss)
{
    copy(VARIANT_DEVICE_TO_DEVICE, 1);
    script_flush_after(2 * SECOND_NS);
    replay_with_last_copy(2);
    script_send((struct event){EVENT_CLEAR}, NULL, 0);
    script_flush_after(2 * SECOND_NS);
    assert_missing(0);
    ck_assert_uint_eq(model->changes.executions.count, 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, NULL);
    tcase_add_loop_test(tests, an_eager_copy_is_reported_once_while_the_program_runs, 0, 2);
    tcase_add_test(tests, a_replay_gets_an_untimed_execution_of_the_copy_that_it_lacks);
    tcase_add_test(tests, a_record_is_awaited_for_as_long_as_its_buffer_is);
    tcase_add_test(tests, other_work_is_still_awaited_and_holds_no_copy_back);
    tcase_add_test(tests, with_peer_records_on_a_copy_is_awaited_like_other_work);
    tcase_add_test(tests, the_last_copies_are_reported_at_the_end);
    tcase_add_test(tests, a_copy_from_before_a_clear_is_no_loss);
}
