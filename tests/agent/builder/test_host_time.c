/* When the host launched work, and what it spent on graphs, on loading code and on the tracer. */
#include "script.h"
#include "suite.h"

enum {
    ROOMY = 1000
};

/* Each event moves the script's clock by 1 ns, so the call starts 1 ns after the last event. */
static void timed_call(enum span_cause cause, int64_t duration_ns)
{
    int64_t start_ns = model->now_ns + 1;
    script_wait(duration_ns);
    script_send((struct event){EVENT_HOST_SPAN, .span = {cause, start_ns}}, NULL, 0);
}

static void own_work(int64_t duration_ns)
{
    script_wait(duration_ns - 1);
    script_send((struct event){EVENT_CUDA_EVENT_DESTROYED}, NULL, 0);
}

static const struct host_span_row *span_at(size_t index)
{
    ck_assert_uint_lt(index, model->changes.host_spans.count);
    return &model->changes.host_spans.items[index];
}

START_TEST(eager_work_knows_how_long_after_its_launch_it_started)
{
    script_begin(ROOMY);
    script_launch("k", 1);
    script_record("k", 1, 0, model->now_ns + 750, model->now_ns + 900);
    script_launch("k", 2);
    script_record("k", 2, 0, model->now_ns - 500, model->now_ns + 900);

    ck_assert_int_eq(model->changes.executions.items[0].lead_ticks, 3);
    ck_assert_int_eq(model->changes.executions.items[1].lead_ticks, -2);
}
END_TEST

START_TEST(a_replay_has_the_length_of_its_call_and_its_work_has_no_lead)
{
    script_begin(ROOMY);
    script_build(EVENT_INSTANTIATED, (struct sketch_node[]){{'a', ""}, {0}});
    int64_t start_ns = model->now_ns;
    script_wait(499);
    script_send((struct event){EVENT_GRAPH_LAUNCH, .replay = {{STREAM}, GRAPH_EXEC, start_ns, 1}},
                NULL, 0);
    script_record("k", 1, 1, 2000, 3000);
    script_finish();

    ck_assert_int_eq(model->changes.launches.items[0].call_ns, 500);
    ck_assert_int_eq(model->changes.executions.items[0].lead_ticks, UNKNOWN);
}
END_TEST

START_TEST(calls_of_one_cause_share_a_row_until_the_next_launch)
{
    script_begin(ROOMY);
    for (int i = 0; i < 100; i++) {
        timed_call(SPAN_GRAPH_BUILD, 30);
        timed_call(SPAN_TRACER, 4);
    }
    script_launch("k", 1);
    timed_call(SPAN_GRAPH_BUILD, 50);

    ck_assert_uint_eq(model->changes.host_spans.count, 3);
    ck_assert_int_eq(span_at(0)->spent_ns, 3000);
    ck_assert_int_eq(span_at(0)->duration_ns, 99 * (31 + 5) + 30);
    ck_assert_int_eq(span_at(1)->cause, SPAN_TRACER);
    ck_assert_int_eq(span_at(1)->spent_ns, 400);
    ck_assert_int_eq(span_at(2)->spent_ns, 50);
    ck_assert_int_eq(span_at(2)->next_execution_id, 2);
}
END_TEST

START_TEST(a_capture_is_graph_build_but_for_the_spans_inside_it)
{
    script_begin(ROOMY);
    own_work(5000);
    timed_call(SPAN_GRAPH_BUILD, 10);
    script_send((struct event){EVENT_CAPTURE_BEGUN, .capture = {{STREAM}}}, NULL, 0);
    own_work(998);
    timed_call(SPAN_COMPILE, 400);
    own_work(1999);
    timed_call(SPAN_GRAPH_BUILD, 20);
    script_send((struct event){EVENT_CAPTURE_ENDED, .capture = {{STREAM}, 1}}, NULL, 0);
    own_work(5000);
    timed_call(SPAN_TRACER, 7);

    ck_assert_uint_eq(model->changes.host_spans.count, 3);
    ck_assert_int_eq(span_at(0)->spent_ns, 10 + 1000 + 2000 + 20);
    ck_assert_int_eq(span_at(0)->duration_ns, 10 + 1000 + 400 + 2000 + 20);
    ck_assert_int_eq(span_at(1)->spent_ns, 400);
}
END_TEST

START_TEST(a_pause_has_no_spans_and_no_row_reaches_across_it)
{
    script_begin(ROOMY);
    timed_call(SPAN_COMPILE, 10);
    script_send((struct event){EVENT_RECORDING, .is_recording = false}, NULL, 0);
    timed_call(SPAN_COMPILE, 200);
    script_send((struct event){EVENT_RECORDING, .is_recording = true}, NULL, 0);
    timed_call(SPAN_COMPILE, 30);

    ck_assert_uint_eq(model->changes.host_spans.count, 2);
    ck_assert_int_eq(span_at(0)->duration_ns, 10);
    ck_assert_int_eq(span_at(1)->duration_ns, 30);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, eager_work_knows_how_long_after_its_launch_it_started);
    tcase_add_test(tests, a_replay_has_the_length_of_its_call_and_its_work_has_no_lead);
    tcase_add_test(tests, calls_of_one_cause_share_a_row_until_the_next_launch);
    tcase_add_test(tests, a_capture_is_graph_build_but_for_the_spans_inside_it);
    tcase_add_test(tests, a_pause_has_no_spans_and_no_row_reaches_across_it);
}
