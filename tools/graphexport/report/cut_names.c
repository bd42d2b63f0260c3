#include "report/cut_names.h"

#include "base/escape.h"
#include "base/sort.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>

struct cut_name {
    const char *name, *shown;
    size_t shared; /* the length of the longest start that it has in common with another name */
};

void cut_names_add(struct cut_names *names, const char *name)
{
    APPEND(names->items, names->count, names->capacity) = (struct cut_name){name, name};
}

static int by_name(const void *left, const void *right)
{
    return text_compare(((const struct cut_name *)left)->name,
                        ((const struct cut_name *)right)->name);
}

static int by_shown(const void *left, const void *right)
{
    return ORDER_BY(text_compare(((const struct cut_name *)left)->shown,
                                 ((const struct cut_name *)right)->shown),
                    by_name(left, right));
}

static size_t common_length(const char *left, const char *right)
{
    size_t length = 0;
    while (left[length] && left[length] == right[length])
        length++;
    return length;
}

static bool is_inside_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

/* At most `width` columns of `text`, with an ellipsis if more follows. */
static const char *start_of(const char *text, size_t width, struct arena *arena)
{
    if (text_columns(text) <= width)
        return text;
    return arena_format(arena, "%.*s…", (int)text_fitting_bytes(text, width - 1), text);
}

static const char *name_cut(const char *name, size_t shared, size_t width, struct arena *arena)
{
    if (text_columns(name) <= width)
        return name;
    size_t head = text_fitting_bytes(name, width - width / 3 - 1);
    size_t length = strlen(name), tail = length > head + width / 3 ? length - width / 3 : head;
    if (shared >= head && shared < tail) {
        head = text_fitting_bytes(name, width / 2 - 1);
        for (tail = shared;
             tail > 0 && shared - tail < width / 8 && isalnum((unsigned char)name[tail - 1]);)
            tail--;
    }
    while (is_inside_character(name[tail]))
        tail++;
    return start_of(arena_format(arena, "%.*s…%s", (int)head, name, name + tail), width, arena);
}

static void twins_number(struct cut_names *names, size_t width)
{
    struct cut_name *items = names->items;
    qsort(items, names->count, sizeof *items, by_shown);
    for (size_t first = 0, end = 0, serial = 0; first < names->count; first = end) {
        while (end < names->count && strcmp(items[end].shown, items[first].shown) == 0)
            end++;
        for (size_t i = first; i < end && end - first > 1; i++) {
            const char *number = arena_format(&names->arena, " #%zu", ++serial);
            const char *start =
                name_cut(items[i].name, items[i].shared, width - strlen(number), &names->arena);
            items[i].shown = arena_format(&names->arena, "%s%s", start, number);
        }
    }
    qsort(items, names->count, sizeof *items, by_name);
}

void cut_names_fit(struct cut_names *names, size_t width)
{
    struct cut_name *items = names->items;
    if (names->count == 0)
        return;
    qsort(items, names->count, sizeof *items, by_name);
    size_t count = 1;
    for (size_t i = 1; i < names->count; i++)
        if (by_name(&items[i], &items[count - 1]) != 0)
            items[count++] = items[i];
    names->count = count;

    for (size_t i = 0; i < count; i++) {
        const char *name = items[i].name;
        size_t before = i > 0 ? common_length(name, items[i - 1].name) : 0;
        size_t after = i + 1 < count ? common_length(name, items[i + 1].name) : 0;
        items[i].shared = before > after ? before : after;
        items[i].shown = name_cut(name, items[i].shared, width, &names->arena);
    }
    twins_number(names, width);
}

const char *cut_names_find(const struct cut_names *names, const char *name)
{
    const struct cut_name *found = names->count
                                       ? bsearch(&(struct cut_name){name}, names->items,
                                                 names->count, sizeof *names->items, by_name)
                                       : NULL;
    return found ? found->shown : name;
}

void cut_names_free(struct cut_names *names)
{
    free(names->items);
    arena_free(&names->arena);
}
