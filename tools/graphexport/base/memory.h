/* Allocation that never returns NULL: out of memory, graphexport says so and ends with status 2.
 * A report has nothing to save, so its callers are spared a failure path at every step. */
#ifndef GRAPHEXPORT_BASE_MEMORY_H
#define GRAPHEXPORT_BASE_MEMORY_H

#include <stddef.h>
#include <stdio.h>

#define ARRAY_COUNT(array) (sizeof(array) / sizeof(array)[0])

_Noreturn void memory_exhausted(void);

/* The caller frees each of these with free(). */

/* Zeroed room for `count` items, which may be none. */
void *memory_array(size_t count, size_t item_bytes) __attribute__((returns_nonnull));

/* Returns `items`, moved if need be, with a zeroed item at index `count`. Start with NULL and a
 * capacity of 0:  rows = memory_grow(rows, count, &capacity, sizeof *rows); rows[count++] = row; */
void *memory_grow(void *items, size_t count, size_t *capacity, size_t item_bytes)
    __attribute__((returns_nonnull));

char *memory_text(const char *text) __attribute__((returns_nonnull));
char *memory_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* A stream whose bytes are in `*text` once it is closed. The caller frees them. */
FILE *memory_stream_open(char **text) __attribute__((returns_nonnull));
void memory_stream_close(FILE *stream);

/* Many small allocations that end together. Starts zeroed. */
struct arena {
    struct arena_block *newest;
};

/* Both are borrowed until arena_free(). The array is zeroed. */
void *arena_array(struct arena *arena, size_t count, size_t item_bytes)
    __attribute__((returns_nonnull));
char *arena_text(struct arena *arena, const char *text) __attribute__((returns_nonnull));

void arena_free(struct arena *arena);

#endif
