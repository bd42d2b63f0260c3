/* When windows open and close, and when the tracer may first leave. */
#include "suite.h"

#include "runtime/window_schedule.h"

#define MS MILLISECOND_NS

static struct window_schedule schedule;
static int64_t now_ns;

static void start(bool is_paused)
{
    schedule = window_schedule_new(50 * MS, 10000 * MS, 100, is_paused, now_ns);
}

/* Returns for how many of the milliseconds the tracer was needed. */
static int pass(int ms, struct program_progress progress)
{
    int needed_count = 0;
    for (int i = 0; i < ms; i++) {
        needed_count += window_schedule_needs_tracer(&schedule);
        now_ns += MS;
        window_schedule_observe(&schedule, progress, now_ns);
        window_schedule_advance(&schedule, now_ns);
    }
    return needed_count;
}

START_TEST(the_tracer_stays_until_the_last_graph_has_aged_and_then_comes_once_a_period)
{
    start(false);
    for (uint64_t count = 1; count <= 5; count++)
        ck_assert_int_eq(pass(1000, (struct program_progress){count, true}), 1000);
    ck_assert_int_eq(pass(1000, (struct program_progress){5, true}), 501);
    ck_assert_int_eq(pass(60000, (struct program_progress){6, true}), 6 * 50);
}
END_TEST

START_TEST(before_the_first_graph_only_time_with_launches_counts)
{
    start(false);
    ck_assert_int_eq(pass(60000, (struct program_progress){0}), 60000);
    ck_assert_int_eq(pass(5000, (struct program_progress){.has_launched = true}), 1500);
}
END_TEST

START_TEST(a_pause_has_no_windows_and_a_start_opens_one_at_once)
{
    struct program_progress running = {.has_launched = true};
    start(true);
    ck_assert(!schedule.is_open);
    ck_assert_int_eq(pass(60000, running), 1500);
    window_schedule_switch(&schedule, true, now_ns);
    ck_assert_int_eq(pass(3000, running), 50);
    window_schedule_switch(&schedule, true, now_ns);
    ck_assert_int_eq(pass(10100, running), 100);
    window_schedule_switch(&schedule, false, now_ns);
    ck_assert_int_eq(pass(60000, running), 0);
}
END_TEST

START_TEST(a_window_that_the_tracer_cannot_have_is_skipped)
{
    struct program_progress running = {.has_launched = true};
    start(false);
    pass(2000, running);
    window_schedule_switch(&schedule, true, now_ns);
    window_schedule_note_return(&schedule, false, now_ns);
    ck_assert_int_eq(pass(10000, running), 0);
    ck_assert(schedule.is_open);
}
END_TEST

START_TEST(after_the_steady_windows_they_grow_rare_until_the_tracer_stays)
{
    const int64_t day_ns = SECOND_NS * 24 * 3600;
    start(false);
    pass(2000, (struct program_progress){.has_launched = true});
    int64_t opened_ns[400];
    for (int i = 0; i < 400; i++) {
        opened_ns[i] = window_schedule_due_ns(&schedule);
        window_schedule_advance(&schedule, opened_ns[i]);
        window_schedule_count_return(&schedule);
        window_schedule_advance(&schedule, window_schedule_due_ns(&schedule));
    }
    ck_assert_int_eq(opened_ns[100] - opened_ns[0], 1000 * SECOND_NS);
    ck_assert(opened_ns[220] < day_ns && opened_ns[225] > day_ns);
    ck_assert(opened_ns[290] < 30 * day_ns && opened_ns[295] > 30 * day_ns);
    ck_assert_int_eq(opened_ns[399] - opened_ns[398], 7 * day_ns);
    ck_assert_int_gt(opened_ns[399], 21 * 30 * day_ns);

    window_schedule_restore_period(&schedule);
    ck_assert_int_eq(window_schedule_due_ns(&schedule) - opened_ns[399], 10 * SECOND_NS);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests,
                   the_tracer_stays_until_the_last_graph_has_aged_and_then_comes_once_a_period);
    tcase_add_test(tests, before_the_first_graph_only_time_with_launches_counts);
    tcase_add_test(tests, a_pause_has_no_windows_and_a_start_opens_one_at_once);
    tcase_add_test(tests, a_window_that_the_tracer_cannot_have_is_skipped);
    tcase_add_test(tests, after_the_steady_windows_they_grow_rare_until_the_tracer_stays);
}
