/* What is named when the GPU fails. */
#include "script.h"
#include "suite.h"

#include "base/clock.h"
#include "code/device_launches.h"

#include <stdio.h>

enum {
    ROOMY = 1000,
    SIDE_STREAM = STREAM + 1
};

static void launch_on(uint64_t stream, const char *symbol, uint32_t correlation_id)
{
    struct event event = {
        EVENT_WORK,
        .work = {{NODE_KERNEL}, {stream}, .correlation_id = correlation_id, .symbol = symbol}};
    script_send(event, NULL, 0);
}

static void record_untimed(uint32_t correlation_id, uint64_t graph_node)
{
    struct record record = {
        {NODE_KERNEL}, .graph_node = graph_node, .correlation_id = correlation_id};
    script_send((struct event){EVENT_RECORDS}, &record, sizeof record);
}

static void count_replay(uint32_t correlation_id)
{
    script_send((struct event){EVENT_GRAPH_LAUNCH, .replay = {{STREAM},
                                                              GRAPH_EXEC,
                                                              .correlation_id = correlation_id,
                                                              .detail = DETAIL_COUNTED}},
                NULL, 0);
}

static void await_stream(void)
{
    script_send(
        (struct event){EVENT_HOST_CALL, .call = {{NODE_SYNC, VARIANT_STREAM_SYNC}, {STREAM}}}, NULL,
        0);
}

static void fail_device(void)
{
    script_send((struct event){EVENT_DEVICE_FAULT}, "CUDA_ERROR_ASSERT",
                sizeof "CUDA_ERROR_ASSERT");
}

/* Each subject with its count, in the order of the first report. */
static const char *named(enum diagnostic code)
{
    static char text[256];
    char *end = text;
    *end = '\0';
    FOR_EACH (row, model->diagnostics)
        if (row->code == code)
            end += sprintf(end, "%s%s=%ld", end > text ? " " : "", row->subject, row->count);
    return text;
}

START_TEST(the_first_unended_kernel_of_each_stream_is_in_flight)
{
    script_begin(ROOMY);
    script_push("step");
    launch_on(STREAM, "lost_its_record", 1);
    launch_on(STREAM, "ended", 2);
    launch_on(STREAM, "_Z6lookupIfEvPT_", 3);
    launch_on(SIDE_STREAM, "beside", 4);
    launch_on(STREAM, "behind", 5);
    launch_on(STREAM, "behind", 6);
    script_record("ended", 2, 0, 10, 20);
    record_untimed(3, 0);
    record_untimed(5, 0);
    fail_device();

    ck_assert_str_eq(named(DIAGNOSTIC_DEVICE_FAULT), "CUDA_ERROR_ASSERT=1");
    ck_assert_str_eq(named(DIAGNOSTIC_WORK_IN_FLIGHT), "step/lookup<float>=1 step/beside=1");
    ck_assert_str_eq(named(DIAGNOSTIC_WORK_QUEUED), "step/behind=2");
}
END_TEST

/* As where CUPTI refuses to keep its times in the host's memory. */
START_TEST(awaited_work_has_ended_even_if_it_has_no_times)
{
    script_begin(ROOMY);
    launch_on(STREAM, "awaited", 1);
    await_stream();
    launch_on(STREAM, "last", 2);
    record_untimed(1, 0);
    record_untimed(2, 0);
    fail_device();

    ck_assert_str_eq(named(DIAGNOSTIC_WORK_IN_FLIGHT), "last=1");
    ck_assert_str_eq(named(DIAGNOSTIC_WORK_QUEUED), "");
}
END_TEST

START_TEST(a_copy_with_no_record_may_be_the_one_and_so_may_the_next_kernel)
{
    script_begin(ROOMY);
    script_send((struct event){EVENT_PEER_RECORDS_OFF}, NULL, 0);
    script_build(EVENT_INSTANTIATED, (struct sketch_node[]){{'a', ""}, {'b', "a", 0, 8}, {0}});
    for (uint32_t correlation_id = 1; correlation_id <= 3; correlation_id++) {
        script_replay(correlation_id);
        script_record("k", correlation_id, 1, 10, 20);
    }
    script_flush_after(_i ? 2 * SECOND_NS : 0);
    launch_on(STREAM, "next", 4);
    record_untimed(4, 0);
    fail_device();

    ck_assert_str_eq(named(DIAGNOSTIC_WORK_IN_FLIGHT), "graph_launch=1 next=1");
    ck_assert_str_eq(named(DIAGNOSTIC_WORK_QUEUED), "");
}
END_TEST

START_TEST(in_a_graph_the_edges_tell_what_could_run)
{
    script_begin(ROOMY);
    script_build(EVENT_INSTANTIATED,
                 (struct sketch_node[]){{'a', ""}, {'d', "bc"}, {'b', "a"}, {'c', "a"}, {0}});
    script_push("step");
    script_replay(1);
    script_replay(2);
    script_record("k", 1, 1, 10, 20);
    for (uint64_t node = 2; node <= 4; node++)
        record_untimed(1, node);
    fail_device();

    ck_assert_str_eq(named(DIAGNOSTIC_WORK_IN_FLIGHT), "step/b/k=1 step/c/k=1");
    ck_assert_str_eq(named(DIAGNOSTIC_WORK_QUEUED), "step/d/k=1 step/graph_launch=1");
}
END_TEST

START_TEST(a_replay_that_was_only_counted_may_be_the_one_and_so_may_the_next_kernel)
{
    script_begin(ROOMY);
    script_build(EVENT_INSTANTIATED, (struct sketch_node[]){{'a', ""}, {0}});
    count_replay(1);
    await_stream();
    count_replay(2);
    launch_on(STREAM, "next", 3);
    fail_device();

    ck_assert_str_eq(named(DIAGNOSTIC_WORK_IN_FLIGHT), "graph_launch=1 next=1");
}
END_TEST

/* As when a program closes the driver's descriptors before it exits. */
START_TEST(a_failure_after_all_work_is_no_loss)
{
    script_begin(ROOMY);
    launch_on(STREAM, "k", 1);
    script_record("k", 1, 0, 10, 20);
    fail_device();

    ck_assert_str_eq(named(DIAGNOSTIC_IDLE_DEVICE_FAULT), "CUDA_ERROR_ASSERT=1");
    ck_assert_str_eq(named(DIAGNOSTIC_DEVICE_FAULT), "");
}
END_TEST

START_TEST(the_last_launcher_to_begin_is_in_flight_while_its_work_may_be)
{
    script_begin(ROOMY);
    script_send(
        (struct event){EVENT_LAUNCHING_KERNEL, .launches = _i ? LAUNCHES_GRAPHS : LAUNCHES_KERNELS},
        "k", sizeof "k");
    script_build(EVENT_INSTANTIATED, (struct sketch_node[]){{'a', ""}, {0}});
    for (uint32_t id = 1; id <= 3; id++) {
        if (_i)
            script_replay(id);
        else
            launch_on(STREAM, "k", id);
        script_record("k", id, _i ? 1 : 0, INT64_C(100) * id, INT64_C(100) * id + 10);
    }
    fail_device();

    ck_assert_str_eq(named(DIAGNOSTIC_DEVICE_FAULT), "CUDA_ERROR_ASSERT=1");
    ck_assert_str_eq(named(DIAGNOSTIC_WORK_IN_FLIGHT), _i ? "graph_launch=1" : "k=1");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_last_launcher_to_begin_is_in_flight_while_its_work_may_be, 0, 2);
    tcase_add_test(tests, the_first_unended_kernel_of_each_stream_is_in_flight);
    tcase_add_test(tests, awaited_work_has_ended_even_if_it_has_no_times);
    tcase_add_test(tests, a_failure_after_all_work_is_no_loss);
    tcase_add_loop_test(tests, a_copy_with_no_record_may_be_the_one_and_so_may_the_next_kernel, 0,
                        2);
    tcase_add_test(tests, in_a_graph_the_edges_tell_what_could_run);
    tcase_add_test(tests, a_replay_that_was_only_counted_may_be_the_one_and_so_may_the_next_kernel);
}
