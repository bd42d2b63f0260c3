/* Record buffers that CUPTI holds back, with stand-ins for its iterator, flush and clock. */
#include "suite.h"

#include "queue/queue.h"
#include "source/cupti/activity/activity.h"
#include "source/cupti/activity/buffers.h"
#include "source/cupti/activity/foreign_client.h"

#include <sys/mman.h>
#include <unistd.h>

typedef CUpti_ActivityKernel9 kernel_record;

enum {
    CAPACITY = BUFFER_BYTES / sizeof(kernel_record)
};

static int64_t now_ns;
static uint32_t launch_count;
static unsigned arrivals[4 * CAPACITY]; /* by correlation id, for the first few buffers */
static size_t arrival_count;
static int64_t last_end_ns, flushed_ns;
static int64_t cupti_lead_ns; /* of its clock over the agent's */
static unsigned flush_count, forced_flush_count, diagnostic_count;

/* As CUPTI's does, it passes over records that are not finished. */
static CUptiResult next_record(uint8_t *bytes, size_t size, CUpti_Activity **activity)
{
    kernel_record *record = *activity ? (kernel_record *)*activity + 1 : (kernel_record *)bytes;
    for (; (uint8_t *)record < bytes + size && record->correlationId; record++) {
        if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
            *activity = (CUpti_Activity *)record;
            return CUPTI_SUCCESS;
        }
    }
    return CUPTI_ERROR_MAX_LIMIT_REACHED;
}

static uint64_t cupti_now_ns(void)
{
    return (uint64_t)(clock_now_ns() + cupti_lead_ns);
}

static CUptiResult get_timestamp(uint64_t *timestamp)
{
    *timestamp = cupti_now_ns();
    return CUPTI_SUCCESS;
}

static CUptiResult flush_all(uint32_t flags)
{
    flush_count++;
    forced_flush_count += flags & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED;
    return CUPTI_SUCCESS;
}

static CUptiResult count_dropped(CUcontext context, uint32_t stream, size_t *dropped)
{
    (void)context, (void)stream;
    *dropped = 0;
    return CUPTI_SUCCESS;
}

static void do_nothing(void)
{
}

static void set_up(void)
{
    cupti.cuptiActivityGetNextRecord = next_record;
    cupti.cuptiGetTimestamp = get_timestamp;
    cupti.cuptiActivityFlushAll = flush_all;
    cupti.cuptiActivityGetNumDroppedRecords = count_dropped;
    buffers_allow_early_reading(true);
    now_ns = clock_now_ns();
    ck_assert(queue_open(do_nothing));
}

static void launch(kernel_record *records, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        records[i].correlationId = ++launch_count;
}

static void finish(kernel_record *records, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        records[i].kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
        records[i].start = records[i].end = cupti_now_ns();
    }
}

static kernel_record *request_buffer(size_t launched, size_t finished)
{
    kernel_record *records = (kernel_record *)buffer_requested();
    ck_assert_ptr_nonnull(records);
    launch(records, 0, launched);
    finish(records, 0, finished);
    return records;
}

static void take_back(kernel_record *records, size_t count)
{
    buffer_completed((uint8_t *)records, count * sizeof *records);
}

static void note_arrivals(void *context, struct producer *producer, const struct event *event)
{
    (void)context, (void)producer;
    if (event->kind == EVENT_DIAGNOSTIC) {
        diagnostic_count++;
        return;
    }
    if (event->kind == EVENT_RECORDS_FLUSHED)
        flushed_ns = event->until_ns;
    const struct record *records = event_tail(event);
    for (size_t i = 0; i < event->tail_bytes / sizeof *records; i++, arrival_count++) {
        last_end_ns = records[i].end_ns;
        if (records[i].correlation_id < sizeof arrivals / sizeof *arrivals)
            arrivals[records[i].correlation_id]++;
    }
}

static size_t arrived(void)
{
    queue_drain(clock_now_ns(), note_arrivals, NULL);
    return arrival_count;
}

static void look_twice(void)
{
    now_ns = clock_now_ns() + SECOND_NS;
    buffers_read_overdue(now_ns);
    buffers_read_overdue(now_ns);
}

/* Polls as the flush thread does, until the buffers in use are overdue, and then twice more. */
static void collect_until_read(void)
{
    activity_collect(250 * MILLISECOND_NS);
    activity_collect(0);
    activity_collect(0);
}

START_TEST(a_record_is_read_early_only_when_overdue_and_at_the_second_poll)
{
    request_buffer(5, 3);
    buffers_read_overdue(now_ns);
    buffers_read_overdue(now_ns);
    buffers_read_overdue(clock_now_ns() + SECOND_NS);
    ck_assert_uint_eq(arrived(), 0);
    buffers_read_overdue(clock_now_ns() + SECOND_NS);
    ck_assert_uint_eq(arrived(), 3);
}
END_TEST

START_TEST(an_unfinished_kernel_hides_only_the_rest_of_its_buffer_and_nothing_comes_twice)
{
    kernel_record *first = request_buffer(CAPACITY, 10);
    kernel_record *second = request_buffer(CAPACITY, CAPACITY);
    kernel_record *third = request_buffer(30, 20);
    look_twice();
    ck_assert_uint_eq(arrived(), 10 + CAPACITY + 20);
    finish(third, 20, 25);
    look_twice();
    ck_assert_uint_eq(arrived(), 10 + CAPACITY + 25);

    finish(first, 10, CAPACITY);
    finish(third, 25, 30);
    take_back(first, CAPACITY);
    take_back(second, CAPACITY);
    take_back(third, 30);
    ck_assert_uint_eq(arrived(), launch_count);
    for (uint32_t correlation_id = 1; correlation_id <= launch_count; correlation_id++)
        ck_assert_uint_eq(arrivals[correlation_id], 1);
}
END_TEST

START_TEST(a_record_that_finishes_out_of_turn_comes_with_its_buffer)
{
    kernel_record *records = request_buffer(3, 1);
    finish(records, 2, 3);
    look_twice();
    finish(records, 1, 2);
    take_back(records, 3);
    ck_assert_uint_eq(arrived(), 3);
    ck_assert_uint_eq(arrivals[2], 1);
}
END_TEST

START_TEST(a_time_that_cannot_be_final_is_not_read_early)
{
    kernel_record *records = request_buffer(2, 2);
    records[0].start = records[0].end = 1;
    records[1].end += 60 * SECOND_NS;
    look_twice();
    ck_assert_uint_eq(arrived(), 0);
}
END_TEST

START_TEST(records_are_read_early_and_keep_their_place_in_time_when_the_clock_is_set)
{
    static const int64_t leads_ns[] = {3600 * SECOND_NS, 3598 * SECOND_NS, 0};
    kernel_record *records = request_buffer(4, 0);
    for (size_t i = 0; i < 3; i++) {
        cupti_lead_ns = leads_ns[i];
        int64_t end_ns = clock_now_ns();
        finish(records, i, i + 1);
        collect_until_read();
        ck_assert_uint_eq(arrived(), i + 1);
        ck_assert_int_lt(llabs(last_end_ns - end_ns), 900 * MILLISECOND_NS);
    }
}
END_TEST

START_TEST(a_reused_buffer_remembers_nothing)
{
    kernel_record *records = request_buffer(3, 3);
    look_twice();
    take_back(records, 3);
    ck_assert_ptr_eq(request_buffer(2, 2), records);
    look_twice();
    ck_assert_uint_eq(arrived(), 5);
}
END_TEST

START_TEST(a_barrier_is_reached_when_the_buffers_requested_before_it_are_complete)
{
    kernel_record *before = request_buffer(3, 3);
    flush_barrier_set();
    request_buffer(3, 0);
    ck_assert(!flush_barrier_reached());
    take_back(before, 3);
    ck_assert(flush_barrier_reached());
}
END_TEST

START_TEST(a_launch_is_called_flushed_only_once_its_record_is_queued)
{
    kernel_record *records = request_buffer(1, 0);
    int64_t launched_ns = clock_now_ns();
    for (int round = 0; round < 3; round++)
        activity_collect(0);
    ck_assert_uint_eq(arrived(), 0);
    ck_assert_int_lt(flushed_ns, launched_ns);

    finish(records, 0, 1);
    take_back(records, 1);
    activity_collect(0);
    ck_assert_uint_eq(arrived(), 1);
    ck_assert_int_ge(flushed_ns, launched_ns);
}
END_TEST

START_TEST(a_barrier_is_reached_when_later_work_in_its_buffer_has_been_read)
{
    kernel_record *records = request_buffer(3, 2);
    flush_barrier_set();
    look_twice();
    launch(records, 3, 6);
    look_twice();
    ck_assert(!flush_barrier_reached());
    finish(records, 2, 4);
    look_twice();
    ck_assert(flush_barrier_reached());
    ck_assert_uint_eq(arrived(), 4);
}
END_TEST

START_TEST(only_finished_work_behind_an_unfinished_kernel_makes_a_flush_due)
{
    static kernel_record *queued[MAX_BLOCKED_BUFFERS];
    request_buffer(CAPACITY, 0);
    for (size_t i = 0; i < MAX_BLOCKED_BUFFERS; i++)
        queued[i] = request_buffer(CAPACITY, 0);
    collect_until_read();
    ck_assert_uint_eq(forced_flush_count, 0);

    for (size_t i = 1; i < MAX_BLOCKED_BUFFERS; i++)
        finish(queued[i], 0, CAPACITY);
    collect_until_read();
    ck_assert_uint_eq(forced_flush_count, 0);
    finish(queued[0], 0, CAPACITY);
    collect_until_read();
    ck_assert_uint_gt(forced_flush_count, 0);
}
END_TEST

START_TEST(a_buffer_that_a_foreign_client_has_freed_does_no_harm)
{
    free(request_buffer(3, 0));
    uint8_t *unmapped = (uint8_t *)request_buffer(CAPACITY, CAPACITY);
    size_t page_bytes = (size_t)getpagesize();
    uint8_t *page = unmapped + page_bytes - (uintptr_t)unmapped % page_bytes;
    ck_assert_int_eq(mprotect(page, page_bytes, PROT_NONE), 0);
    flush_barrier_set();
    look_twice();
    ck_assert_uint_eq(buffers_usage().filled_bytes, 0);
    ck_assert_uint_eq(arrived(), 0);
    ck_assert_int_eq(mprotect(page, page_bytes, PROT_READ | PROT_WRITE), 0);
}
END_TEST

START_TEST(a_foreign_clients_buffer_is_left_alone)
{
    kernel_record records[2] = {0};
    launch(records, 0, 2);
    finish(records, 0, 2);
    take_back(records, 2);
    ck_assert_uint_eq(arrived(), 0);
    ck_assert_uint_eq(records[1].correlationId, 2);
}
END_TEST

/* The launch takes the place `place` in `records`, or with NULL none in our buffers. */
static void launch_and_collect(kernel_record *records, size_t place)
{
    unsigned period = foreign_client_before_launch();
    if (records)
        launch(records, place, place + 1);
    foreign_client_after_launch(period);
    activity_collect(0);
    arrived();
}

START_TEST(launches_that_leave_no_record_end_all_flushing_and_are_reported_once)
{
    kernel_record *records = request_buffer(0, 0);
    for (size_t place = 0; place < 5; place++) {
        launch_and_collect(records, place);
        launch_and_collect(NULL, 0);
        activity_collect(0);
    }
    ck_assert_uint_eq(diagnostic_count, 0);

    launch_and_collect(NULL, 0);
    flush_count = 0;
    launch_and_collect(NULL, 0);
    ck_assert(activity_collect(SECOND_NS));
    activity_finish();
    ck_assert_uint_eq(diagnostic_count, 1);
    ck_assert_uint_eq(flush_count, 0);
}
END_TEST

static bool is_subscribed = true;

static CUptiResult get_callback_state(uint32_t *is_enabled, CUpti_SubscriberHandle subscriber,
                                      CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
    (void)subscriber, (void)domain, (void)id;
    *is_enabled = is_subscribed;
    return CUPTI_SUCCESS;
}

START_TEST(the_end_of_the_subscription_ends_all_flushing_and_is_reported_once)
{
    cupti.cuptiGetCallbackState = get_callback_state;
    foreign_client_watch((CUpti_SubscriberHandle)&is_subscribed);
    request_buffer(1, 0);
    activity_collect(0);
    is_subscribed = false;
    activity_collect(0);
    activity_finish();
    arrived();
    ck_assert_uint_eq(flush_count, 1);
    ck_assert_uint_eq(diagnostic_count, 1);
}
END_TEST

START_TEST(cupti_is_not_called_while_it_has_nothing_of_ours)
{
    cupti = (struct cupti){0};
    for (int i = 0; i < 3; i++)
        launch_and_collect(NULL, 0);
    ck_assert_uint_eq(diagnostic_count, 1);
}
END_TEST

START_TEST(without_early_reading_records_come_with_their_buffer)
{
    buffers_allow_early_reading(false);
    kernel_record *records = request_buffer(5, 5);
    look_twice();
    ck_assert_uint_eq(arrived(), 0);
    take_back(records, 5);
    ck_assert_uint_eq(arrived(), 5);
}
END_TEST

START_TEST(without_early_reading_only_a_long_blockage_makes_a_flush_due)
{
    buffers_allow_early_reading(false);
    for (size_t i = 0; i < MAX_BLOCKED_BUFFERS; i++)
        request_buffer(0, 0);
    ck_assert(!buffers_read_overdue(now_ns + 9 * SECOND_NS));
    ck_assert(buffers_read_overdue(clock_now_ns() + 10 * SECOND_NS));
}
END_TEST

static void copy_symbol(void *symbol, struct producer *producer, const struct event *event)
{
    (void)producer;
    *(const char **)symbol = ((const struct record *)event_tail(event))->symbol;
}

START_TEST(a_kernels_name_outlives_cuptis_copy)
{
    char name[] = "gemm";
    kernel_record *records = request_buffer(1, 1);
    records->name = name;
    take_back(records, 1);
    memset(name, 'x', strlen(name));
    const char *symbol = NULL;
    queue_drain(clock_now_ns(), copy_symbol, &symbol);
    ck_assert_str_eq(symbol, "gemm");
}
END_TEST

START_TEST(a_fatal_error_of_cuptis_own_ends_all_flushing_and_blames_no_other_tool)
{
    request_buffer(1, 0);
    activity_note_fatal_error(&(struct cupti_notice){CUPTI_ERROR_OUT_OF_MEMORY, "no memory"});
    activity_collect(0);
    activity_finish();
    arrived();
    ck_assert_uint_eq(flush_count, 0);
    ck_assert_uint_eq(diagnostic_count, 1);
}
END_TEST

START_TEST(a_launch_that_began_before_the_last_poll_proves_nothing)
{
    kernel_record *records = request_buffer(0, 0);
    unsigned period = foreign_client_before_launch();
    launch_and_collect(records, 0);
    for (int i = 0; i < 5; i++) {
        foreign_client_after_launch(period);
        ck_assert(!foreign_client_has_taken_over());
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_set_timeout(tests, 300);
    tcase_add_checked_fixture(tests, set_up, NULL);
    tcase_add_test(tests, a_record_is_read_early_only_when_overdue_and_at_the_second_poll);
    tcase_add_test(tests,
                   an_unfinished_kernel_hides_only_the_rest_of_its_buffer_and_nothing_comes_twice);
    tcase_add_test(tests, a_record_that_finishes_out_of_turn_comes_with_its_buffer);
    tcase_add_test(tests, a_time_that_cannot_be_final_is_not_read_early);
    tcase_add_test(tests,
                   records_are_read_early_and_keep_their_place_in_time_when_the_clock_is_set);
    tcase_add_test(tests, a_reused_buffer_remembers_nothing);
    tcase_add_test(tests, a_barrier_is_reached_when_the_buffers_requested_before_it_are_complete);
    tcase_add_test(tests, a_launch_is_called_flushed_only_once_its_record_is_queued);
    tcase_add_test(tests, a_barrier_is_reached_when_later_work_in_its_buffer_has_been_read);
    tcase_add_test(tests, only_finished_work_behind_an_unfinished_kernel_makes_a_flush_due);
    tcase_add_test(tests, a_buffer_that_a_foreign_client_has_freed_does_no_harm);
    tcase_add_test(tests, a_foreign_clients_buffer_is_left_alone);
    tcase_add_test(tests, launches_that_leave_no_record_end_all_flushing_and_are_reported_once);
    tcase_add_test(tests, the_end_of_the_subscription_ends_all_flushing_and_is_reported_once);
    tcase_add_test(tests, cupti_is_not_called_while_it_has_nothing_of_ours);
    tcase_add_test(tests, without_early_reading_records_come_with_their_buffer);
    tcase_add_test(tests, without_early_reading_only_a_long_blockage_makes_a_flush_due);
    tcase_add_test(tests, a_kernels_name_outlives_cuptis_copy);
    tcase_add_test(tests, a_fatal_error_of_cuptis_own_ends_all_flushing_and_blames_no_other_tool);
    tcase_add_test(tests, a_launch_that_began_before_the_last_poll_proves_nothing);
}
