/* Failed allocations, and the caches' bounds. The linker sends every allocation through here. */
#include "common/naming/cache.h"
#include "fixture.h"

#include <stdio.h>

static long allocation_count, failing_allocation = -1;

static bool may_allocate(void)
{
    return allocation_count++ != failing_allocation;
}

#define WRAP(function, parameters, arguments)                       \
    void *__real_##function parameters;                             \
    void *__wrap_##function parameters                              \
    {                                                               \
        return may_allocate() ? __real_##function arguments : NULL; \
    }

WRAP(malloc, (size_t size), (size))
WRAP(calloc, (size_t count, size_t size), (count, size))
WRAP(realloc, (void *old, size_t size), (old, size))
WRAP(strdup, (const char *text), (text))
WRAP(strndup, (const char *text, size_t size), (text, size))

static void fail_allocation(long index)
{
    allocation_count = 0;
    failing_allocation = index;
}

/* Lets allocations succeed again, and tells whether one has failed. */
static bool stop_failing(void)
{
    bool has_failed = allocation_count > failing_allocation;
    failing_allocation = -1;
    return has_failed;
}

START_TEST(loading_reports_each_failed_allocation)
{
    static const char rules[] = "rename@NCCL a => b";

    for (long index = 0;; index++) {
        char error[256] = "";
        fail_allocation(index);
        struct naming *naming = naming_new(rules, sizeof rules - 1, "f", error, sizeof error);
        if (!stop_failing()) {
            ck_assert(naming && index > 100);
            naming_free(naming);
            break;
        }
        ck_assert_msg(!naming && strstr(error, "out of memory"), "%ld: %s", index, error);
    }
}
END_TEST

START_TEST(a_failed_allocation_leaves_no_wrong_meaning_behind)
{
    static const char name[] = "{'Module': 'layers.3', 'Inputs': []}";

    for (long index = 0, has_failed = true; has_failed; index++) {
        struct naming *naming = naming_with(NULL);
        struct range_meaning meaning;
        fail_allocation(index);
        bool succeeded = naming_range(naming, NULL, name, &meaning);
        has_failed = stop_failing();

        ck_assert(succeeded != has_failed);
        ck_assert_str_eq(range(naming, name).name, "layers.3");
        ck_assert_int_eq(range(naming, name).layer, 3);
        naming_free(naming);
    }
}
END_TEST

START_TEST(demangling_gives_null_for_a_failed_allocation)
{
    fail_allocation(0);
    char *name = naming_demangle(_i == 0 ? "_Z1fv" : "f");
    ck_assert(stop_failing() && !name);
}
END_TEST

START_TEST(a_known_name_costs_no_allocation)
{
    struct naming *naming = naming_with(NULL);
    struct range_meaning meaning = range(naming, "step 1");

    fail_allocation(0);
    bool succeeded = naming_range(naming, NULL, "step 1", &meaning);
    ck_assert(!stop_failing() && succeeded);
    ck_assert_str_eq(meaning.name, "step");
    naming_free(naming);
}
END_TEST

START_TEST(a_cache_stays_under_four_megabytes)
{
    struct range_cache cache = {0};
    struct range_key key = {0};
    size_t most_bytes = 0;

    for (int i = 0; i < 200000; i++) {
        char text[32];
        struct span name = {text, (size_t)snprintf(text, sizeof text, "name %d", i)};
        key = range_key_make((struct span){"", 0}, name);
        range_cache_add(&cache, key, name, (struct range_meaning){.layer = i});
        most_bytes = cache.bytes > most_bytes ? cache.bytes : most_bytes;
    }
    ck_assert(most_bytes > 3 << 20 && most_bytes <= 4 << 20);
    ck_assert_str_eq(range_cache_find(&cache, key)->name, "name 199999");
    key = range_key_make((struct span){"", 0}, (struct span){"name 0", 6});
    ck_assert_ptr_null(range_cache_find(&cache, key));
    range_cache_clear(&cache);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_set_timeout(tests, 120);
    tcase_add_test(tests, loading_reports_each_failed_allocation);
    tcase_add_test(tests, a_failed_allocation_leaves_no_wrong_meaning_behind);
    tcase_add_loop_test(tests, demangling_gives_null_for_a_failed_allocation, 0, 2);
    tcase_add_test(tests, a_known_name_costs_no_allocation);
    tcase_add_test(tests, a_cache_stays_under_four_megabytes);
}
