#include "base/memory.h"

#include "base/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ARENA_BLOCK_UNITS = 4096
};

struct arena_block {
    struct arena_block *older;
    size_t used_units;
    size_t capacity_units;
    max_align_t units[];
};

void memory_exhausted(void)
{
    message_print("out of memory");
    exit(STATUS_ERROR);
}

static size_t array_bytes(size_t count, size_t item_bytes)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, item_bytes, &bytes))
        memory_exhausted();
    return bytes ? bytes : 1;
}

void *memory_array(size_t count, size_t item_bytes)
{
    void *items = calloc(1, array_bytes(count, item_bytes));
    if (!items)
        memory_exhausted();
    return items;
}

void *memory_grow(void *items, size_t count, size_t *capacity, size_t item_bytes)
{
    if (!items || count >= *capacity) {
        *capacity = 2 * count + 16;
        void *moved = realloc(items, array_bytes(*capacity, item_bytes));
        if (!moved)
            memory_exhausted();
        items = moved;
    }
    memset((char *)items + count * item_bytes, 0, item_bytes);
    return items;
}

char *memory_text(const char *text)
{
    size_t bytes = strlen(text) + 1;
    return memcpy(memory_array(bytes, 1), text, bytes);
}

char *memory_format(const char *format, ...)
{
    char *text;
    va_list values;
    va_start(values, format);
    int length = vasprintf(&text, format, values);
    va_end(values);
    if (length < 0)
        memory_exhausted();
    return text;
}

FILE *memory_stream_open(char **text)
{
    static size_t unread_length; /* the text ends with a NUL, but the stream must store it */
    FILE *stream = open_memstream(text, &unread_length);
    if (!stream)
        memory_exhausted();
    return stream;
}

void memory_stream_close(FILE *stream)
{
    if (ferror(stream) || fclose(stream) != 0)
        memory_exhausted();
}

void *arena_array(struct arena *arena, size_t count, size_t item_bytes)
{
    size_t units = (array_bytes(count, item_bytes) - 1) / sizeof(max_align_t) + 1;
    struct arena_block *block = arena->newest;
    if (!block || block->capacity_units - block->used_units < units) {
        size_t capacity = units > ARENA_BLOCK_UNITS ? units : ARENA_BLOCK_UNITS;
        block =
            memory_array(capacity + sizeof *block / sizeof(max_align_t) + 1, sizeof(max_align_t));
        block->older = arena->newest;
        block->capacity_units = capacity;
        arena->newest = block;
    }
    void *items = &block->units[block->used_units];
    block->used_units += units;
    return items;
}

char *arena_text(struct arena *arena, const char *text)
{
    size_t bytes = strlen(text) + 1;
    return memcpy(arena_array(arena, bytes, 1), text, bytes);
}

char *arena_vformat(struct arena *arena, const char *format, va_list values)
{
    char *text;
    if (vasprintf(&text, format, values) < 0)
        memory_exhausted();
    char *kept = arena_text(arena, text);
    free(text);
    return kept;
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    char *text = arena_vformat(arena, format, values);
    va_end(values);
    return text;
}

void arena_free(struct arena *arena)
{
    while (arena->newest) {
        struct arena_block *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
}
