/* A tracer's wait for its records is no part of a recording, with a stand-in for the tracer. */
#include "suite.h"

#include "config/settings.h"
#include "queue/recording.h"
#include "runtime/flush_thread.h"

#include <unistd.h>

enum {
    WINDOW_MS = 40,
    WAIT_MS = 2 * WINDOW_MS
};

static int hold_count;
static int64_t held_ns;
static _Atomic int64_t window_ns;

static void hold_records(void)
{
    ck_assert(!recording_is_on());
    usleep(WAIT_MS * 1000);
    hold_count++;
    held_ns = clock_now_ns();
}

static void release_records(void)
{
    hold_count--;
}

static void set_recording(bool is_on)
{
    ck_assert_int_eq(hold_count, is_on);
    if (!is_on && held_ns)
        window_ns = clock_now_ns() - held_ns;
}

static bool collect(int64_t timeout_ns)
{
    (void)timeout_ns;
    return true;
}

static const struct tracer_ops tracer = {hold_records, release_records, set_recording, collect};

START_TEST(recording_starts_only_once_the_records_are_on)
{
    flush_thread_attach(&tracer, NULL);
    flush_thread_set_recording(true);
    ck_assert(recording_is_on());
    ck_assert_int_ne(held_ns, 0);
    ck_assert_int_eq(hold_count, 0);
}
END_TEST

static struct program_progress progress(void)
{
    return (struct program_progress){.has_graphs = true};
}

static enum window_chance stay(void)
{
    return CHANCE_NONE;
}

START_TEST(a_window_has_its_whole_length_after_the_wait)
{
    static const struct window_ops windows = {progress, stay, stay};
    settings.sampling.window_ms = WINDOW_MS;
    settings.sampling.window_period_ms = 100000;
    flush_thread_attach(&tracer, &windows);
    ck_assert(flush_thread_start());
    usleep(SETTLING_NS / 1000 + 200000);
    flush_thread_set_recording(true);
    while (!window_ns)
        usleep(1000);
    ck_assert_int_ge(window_ns, WINDOW_MS * MILLISECOND_NS);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, recording_starts_only_once_the_records_are_on);
    tcase_add_test(tests, a_window_has_its_whole_length_after_the_wait);
}
