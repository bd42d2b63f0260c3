/* Memory for the writer thread.
 *
 * A graph that lacks a piece would give wrong answers, so a failed allocation ends the trace. These
 * functions therefore never return NULL: they jump back to alloc_guard(), and the graph is never
 * looked at again. Hash tables that include uthash through this header do the same. */
#ifndef AGENT_BASE_ALLOC_H
#define AGENT_BASE_ALLOC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

/* The result of `work`, or false if memory ran out in it. */
bool alloc_guard(bool (*work)(void));
_Noreturn void alloc_fail(void);

/* Zeroed. */
__attribute__((malloc, returns_nonnull)) void *alloc_zeroed(size_t size);
__attribute__((malloc, returns_nonnull)) char *alloc_strdup(const char *text);
__attribute__((malloc, returns_nonnull, format(printf, 1, 2))) char *
alloc_printf(const char *format, ...);

/* `items`, moved if need be so that `count` of them fit. */
__attribute__((returns_nonnull)) void *alloc_grow(void *items, size_t *capacity, size_t count,
                                                  size_t item_size);

#define ARRAY(type)             \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

/* The array's new last item, to be assigned to. */
#define APPEND(array)                                                                              \
    (*((array).items =                                                                             \
           alloc_grow((array).items, &(array).capacity, (array).count + 1, sizeof *(array).items), \
       &(array).items[(array).count++]))

#define XXH_INLINE_ALL
#include <xxhash.h>

#define HASH_FUNCTION(key, size, hash) ((hash) = (unsigned)XXH3_64bits(key, size))
#define HASH_NONFATAL_OOM 1
#define uthash_nonfatal_oom(item) alloc_fail()
#include <uthash.h>
#include <utlist.h>

/* For a table whose items are keyed by their member `key`, which must have no padding. */
#define TABLE_FIND(table, wanted, item) HASH_FIND(hh, table, wanted, sizeof *(wanted), item)
#define TABLE_ADD(table, item) HASH_ADD(hh, table, key, sizeof(item)->key, item)

#endif
