#include "suite.h"

#include "base/alloc.h"

#include <stdint.h>

enum {
    COUNT = 100
};

struct entry {
    uint64_t key;
    int value;
    UT_hash_handle hh;
};

static struct oom_guard oom; /* never jumped to: no allocation fails here */

/* A compiler that is not told that the hash reads the key may hash the zeros that it replaces. */
static __attribute__((noinline)) void add(struct entry **table, uint64_t key, int value)
{
    struct entry *entry = alloc_zeroed(&oom, sizeof *entry);
    *entry = (struct entry){.key = key, .value = value};
    TABLE_ADD(&oom, *table, entry);
}

START_TEST(an_entry_is_hashed_by_the_key_that_it_was_just_given)
{
    struct entry *table = NULL;
    for (int i = 1; i <= COUNT; i++)
        add(&table, (uint64_t)i << 40, i);
    for (int i = 1; i <= COUNT; i++) {
        uint64_t key = (uint64_t)i << 40;
        struct entry *entry = TABLE_FIND(table, key);
        ck_assert_ptr_nonnull(entry);
        ck_assert_int_eq(entry->value, i);
        HASH_DEL(table, entry);
        free(entry);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, an_entry_is_hashed_by_the_key_that_it_was_just_given);
}
