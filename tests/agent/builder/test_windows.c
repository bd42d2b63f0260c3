/* What the builder keeps, checks and infers when the tracer comes back for another window. */
#include "script.h"
#include "suite.h"

#include "base/clock.h"
#include "builder/windows.h"

enum {
    ROOMY = 1000
};

static const struct sketch_node first_graph[] = {{'a', ""}, {'b', "a"}, {0}};
static const struct sketch_node other_graph[] = {{'x', ""}, {'y', "x"}, {0}};

static void set_recording(bool is_recording)
{
    script_send((struct event){EVENT_RECORDING, .is_recording = is_recording}, NULL, 0);
}

static void leave(void)
{
    set_recording(false);
    script_send((struct event){EVENT_TRACER_LEFT, .stall_ns = 7}, NULL, 0);
    script_wait(10 * SECOND_NS);
}

static void next_window(void)
{
    leave();
    set_recording(true);
}

static void tell_of_exec(enum event_kind kind)
{
    script_send((struct event){kind, .object = {GRAPH_EXEC}}, NULL, 0);
}

/* Each letter is a kernel of 10 ns, on the nodes 1, 2, ... Correlation ids start again in each
 * window. The records come in reverse. */
static void replay(const char *kernels)
{
    static const char *const symbols[] = {['j'] = "j", ['k'] = "k"};
    static int64_t end_ns;
    script_replay(1);
    end_ns += 100;
    for (int64_t i = (int64_t)strlen(kernels); i > 0; i--)
        script_record(symbols[(int)kernels[i - 1]], 1, (uint64_t)i, end_ns + 10 * i - 10,
                      end_ns + 10 * i);
}

static void set_up(void)
{
    script_begin(ROOMY);
    builder->options.has_windows = true;
    windows_follow_recording(builder);
    script_build(EVENT_INSTANTIATED, first_graph);
    replay("kk");
    next_window();
}

static void assert_graph(int64_t id, enum graph_origin origin, int64_t launch_count)
{
    const struct graph *graph = model->graphs.items[id];
    ck_assert_int_eq(graph->origin, origin);
    ck_assert_int_eq(graph->launch_count, launch_count);
    ck_assert_uint_eq(graph->scopes.count, origin == GRAPH_INFERRED ? 0 : 2);
    for (size_t i = 0; i < graph->node_count; i++)
        ck_assert_int_eq(graph->nodes[i]->stats.total_ns, 10 * launch_count);
    ck_assert_int_eq(script_diagnosed(DIAGNOSTIC_WORK_UNPLACED), 0);
    ck_assert_int_eq(script_diagnosed(DIAGNOSTIC_WORK_UNTIMED), 0);
}

START_TEST(a_graph_keeps_its_scopes_from_window_to_window)
{
    replay("kk");
    next_window();
    replay("kk");
    leave();
    script_finish();
    ck_assert_uint_eq(model->graphs.count, 2);
    assert_graph(1, GRAPH_EXPLICIT, 3);
}
END_TEST

START_TEST(a_reused_handle_gets_an_inferred_graph_which_later_windows_share)
{
    tell_of_exec(EVENT_GRAPH_EXEC_DESTROYED);
    for (int i = 0; i < 3; i++) {
        replay("kjk");
        next_window();
    }
    script_finish();
    ck_assert_uint_eq(model->graphs.count, 3);
    assert_graph(1, GRAPH_EXPLICIT, 1);
    assert_graph(2, GRAPH_INFERRED, 3);
    const struct graph *graph = model->graphs.items[2];
    ck_assert_int_eq(graph->build_count, 1);
    ck_assert_str_eq(graph->nodes[1]->function->symbol, "j");
    ck_assert_int_eq(script_diagnosed(DIAGNOSTIC_GRAPH_INFERRED), 3);
}
END_TEST

START_TEST(a_node_that_was_changed_or_disabled_shows_in_the_records)
{
    replay(_i ? "kj" : "k");
    leave();
    script_finish();
    assert_graph(1, GRAPH_EXPLICIT, 1);
    assert_graph(2, GRAPH_INFERRED, 1);
}
END_TEST

static void replay_without_its_copy(void)
{
    script_build(EVENT_INSTANTIATED, (struct sketch_node[]){{'a', ""}, {'b', "a", 0, 8}, {0}});
    next_window();
    replay("k");
    script_flush_after(MILLISECOND_NS);
    leave();
}

START_TEST(a_copy_with_no_record_was_disabled)
{
    replay_without_its_copy();
    ck_assert_int_eq(script_diagnosed(DIAGNOSTIC_GRAPH_INFERRED), 1);
    ck_assert_int_eq(script_diagnosed(DIAGNOSTIC_WORK_UNTIMED), 0);
}
END_TEST

START_TEST(with_peer_records_off_it_is_untimed_and_its_graph_keeps_its_scopes)
{
    script_send((struct event){EVENT_PEER_RECORDS_OFF}, NULL, 0);
    replay_without_its_copy();
    ck_assert_int_eq(script_diagnosed(DIAGNOSTIC_GRAPH_INFERRED), 0);
    ck_assert_int_eq(script_diagnosed(DIAGNOSTIC_COPY_RECORD_MISSING), 1);
    ck_assert_int_eq(script_work_under(2, "a")->stats.total_ns, 10);
}
END_TEST

START_TEST(an_unseen_update_with_equal_kernels_withholds_the_old_scopes)
{
    tell_of_exec(EVENT_GRAPH_EXEC_STALE);
    replay("kk");
    leave();
    script_finish();
    assert_graph(1, GRAPH_EXPLICIT, 1);
    assert_graph(2, GRAPH_INFERRED, 1);
}
END_TEST

START_TEST(an_update_that_is_seen_gives_a_stale_graph_its_scopes_again)
{
    tell_of_exec(EVENT_GRAPH_EXEC_STALE);
    replay("kk");
    next_window();
    script_build(EVENT_UPDATED, other_graph);
    replay("kk");
    leave();
    script_finish();
    assert_graph(2, GRAPH_INFERRED, 1);
    assert_graph(3, GRAPH_UPDATE, 1);
    ck_assert_int_eq(script_work_under(3, "y")->stats.count, 1);
}
END_TEST

START_TEST(a_launch_is_held_only_until_its_records_are_flushed)
{
    replay("kk");
    script_launch("k", 2);
    ck_assert_int_eq(model->ids.launch, 1);
    script_send((struct event){EVENT_RECORDS_FLUSHED, .until_ns = 11 * SECOND_NS}, NULL, 0);
    ck_assert_int_eq(model->ids.launch, 2);
    ck_assert_ptr_null(builder->lookahead.events);
}
END_TEST

START_TEST(a_launch_whose_records_never_come_gets_no_graph)
{
    script_replay(1);
    builder_advance(builder, 30 * SECOND_NS);
    ck_assert_int_eq(script_diagnosed(DIAGNOSTIC_GRAPH_UNKNOWN), 1);
    ck_assert_int_eq(model->graphs.items[1]->launch_count, 1);
}
END_TEST

START_TEST(no_edge_leads_from_one_window_to_the_next)
{
    script_launch("k", 1);
    script_record("k", 1, 0, 500, 510);
    leave();
    script_finish();
    ck_assert_ptr_null(model->edges);
    ck_assert_int_eq(builder->window.id, 2);
    ck_assert_int_eq(builder->window.first_work_ns, 500);
    ck_assert_int_eq(builder->window.last_work_ns, 510);
    ck_assert_int_eq(builder->window.stall_ns, 7);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, NULL);
    tcase_add_test(tests, a_graph_keeps_its_scopes_from_window_to_window);
    tcase_add_test(tests, a_reused_handle_gets_an_inferred_graph_which_later_windows_share);
    tcase_add_loop_test(tests, a_node_that_was_changed_or_disabled_shows_in_the_records, 0, 2);
    tcase_add_test(tests, a_copy_with_no_record_was_disabled);
    tcase_add_test(tests, with_peer_records_off_it_is_untimed_and_its_graph_keeps_its_scopes);
    tcase_add_test(tests, an_unseen_update_with_equal_kernels_withholds_the_old_scopes);
    tcase_add_test(tests, an_update_that_is_seen_gives_a_stale_graph_its_scopes_again);
    tcase_add_test(tests, a_launch_is_held_only_until_its_records_are_flushed);
    tcase_add_test(tests, a_launch_whose_records_never_come_gets_no_graph);
    tcase_add_test(tests, no_edge_leads_from_one_window_to_the_next);
}
