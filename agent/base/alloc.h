/* Allocation for the builder and the store.
 *
 * A graph that lacks a piece would give wrong answers, so a failed allocation ends the trace. These
 * functions and macros therefore never return a failure: they longjmp to oom_guard_run(), and the
 * model must not be read again. */
#ifndef AGENT_BASE_ALLOC_H
#define AGENT_BASE_ALLOC_H

#include <setjmp.h>
#include <stdbool.h>
#include <stddef.h>

struct oom_guard {
    jmp_buf jump;
};

/* The result of `work`, or false if an allocation through `oom` failed in it. Calls do not nest. */
bool oom_guard_run(struct oom_guard *oom, bool (*work)(void *context), void *context);
_Noreturn void alloc_fail(struct oom_guard *oom);

/* The caller frees the results with free(). */
__attribute__((malloc, returns_nonnull)) void *alloc_zeroed(struct oom_guard *oom, size_t size);
__attribute__((malloc, returns_nonnull)) char *alloc_strdup(struct oom_guard *oom,
                                                            const char *text);
__attribute__((malloc, returns_nonnull, format(printf, 2, 3))) char *
alloc_printf(struct oom_guard *oom, const char *format, ...);

/* `items`, moved if need be so that `count` of them fit. */
__attribute__((returns_nonnull)) void *alloc_grow(struct oom_guard *oom, void *items,
                                                  size_t *capacity, size_t count, size_t item_size);

#define ARRAY(type)             \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

/* The array's new last item, to be assigned to. */
#define APPEND(oom, array)                                                                  \
    (*((array).items = alloc_grow(oom, (array).items, &(array).capacity, (array).count + 1, \
                                  sizeof *(array).items),                                   \
       &(array).items[(array).count++]))

/* Points `item` at each item in turn. The array must not grow meanwhile. */
#define FOR_EACH(item, array)                                \
    for (__typeof__ (&*(array).items)(item) = (array).items; \
         (item) && (item) < (array).items + (array).count; (item)++)

#define XXH_INLINE_ALL
#include <xxhash.h>

#define HASH_FUNCTION(key, size, hash) ((hash) = (unsigned)XXH3_64bits(key, size))
#define HASH_NONFATAL_OOM 1
#include <uthash.h>
#include <utlist.h>

#define TABLE_ADD_KEYPTR(oom, table, bytes, size, item) \
    do {                                                \
        HASH_ADD_KEYPTR(hh, table, bytes, size, item);  \
        if (!(item)->hh.tbl)                            \
            alloc_fail(oom);                            \
    } while (0)

/* The rest are for a table whose items are keyed by their member `key`, which has no padding. */
#define TABLE_ADD(oom, table, item) \
    TABLE_ADD_KEYPTR(oom, table, &(item)->key, sizeof(item)->key, item)

/* The item with that key, or NULL. */
#define TABLE_FIND(table, wanted)                                     \
    __extension__({                                                   \
        __typeof__((table)->key) find_key = (wanted);                 \
        __typeof__(&*(table)) found_item;                             \
        HASH_FIND(hh, table, &find_key, sizeof find_key, found_item); \
        found_item;                                                   \
    })

/* A new item of the table, zeroed but for its key. */
#define TABLE_ADD_NEW(oom, table, new_key)                                \
    __extension__({                                                       \
        __typeof__(table) new_item = alloc_zeroed(oom, sizeof *new_item); \
        new_item->key = (new_key);                                        \
        TABLE_ADD(oom, table, new_item);                                  \
        new_item;                                                         \
    })

#define TABLE_FIND_OR_ADD(oom, table, wanted) \
    (TABLE_FIND(table, wanted) ?: TABLE_ADD_NEW(oom, table, wanted))

#endif
