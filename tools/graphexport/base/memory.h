/* Allocation that never returns NULL: out of memory, graphexport says so and ends with status 2.
 * A report has nothing to save, so its callers are spared a failure path at every step. */
#ifndef GRAPHEXPORT_BASE_MEMORY_H
#define GRAPHEXPORT_BASE_MEMORY_H

#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

#define ARRAY_COUNT(array) (sizeof(array) / sizeof(array)[0])

_Noreturn void memory_exhausted(void);

/* The caller frees each of these with free(). */

/* Zeroed room for `count` items, which may be none. */
void *memory_array(size_t count, size_t item_bytes) __attribute__((returns_nonnull));

/* Returns `items`, moved if need be, with a zeroed item at index `count`. */
void *memory_grow(void *items, size_t count, size_t *capacity, size_t item_bytes)
    __attribute__((returns_nonnull));

/* A new, zeroed item at the end of an array that starts as NULL with a capacity of 0. What is
 * assigned to it must not read the array or its count: APPEND(rows, count, capacity) = row; */
#define APPEND(items, count, capacity) \
    (*((items) = memory_grow(items, count, &(capacity), sizeof *(items)), &(items)[(count)++]))

char *memory_text(const char *text) __attribute__((returns_nonnull));
char *memory_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* A stream whose bytes are in `*text` once it is closed. The caller frees them. */
FILE *memory_stream_open(char **text) __attribute__((returns_nonnull));
void memory_stream_close(FILE *stream);

/* Many small allocations that end together. Starts zeroed. */
struct arena {
    struct arena_block *newest;
};

/* All are borrowed until arena_free(). The array is zeroed. */
void *arena_array(struct arena *arena, size_t count, size_t item_bytes)
    __attribute__((returns_nonnull));
char *arena_text(struct arena *arena, const char *text) __attribute__((returns_nonnull));

char *arena_format(struct arena *arena, const char *format, ...)
    __attribute__((format(printf, 2, 3), returns_nonnull));
char *arena_vformat(struct arena *arena, const char *format, va_list values)
    __attribute__((format(printf, 2, 0), returns_nonnull));

void arena_free(struct arena *arena);

#endif
