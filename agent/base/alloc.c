#include "base/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool oom_guard_run(struct oom_guard *oom, bool (*work)(void *context), void *context)
{
    if (setjmp(oom->jump))
        return false;
    return work(context);
}

void alloc_fail(struct oom_guard *oom)
{
    longjmp(oom->jump, 1);
}

static void *checked(struct oom_guard *oom, void *memory)
{
    if (!memory)
        alloc_fail(oom);
    return memory;
}

void *alloc_zeroed(struct oom_guard *oom, size_t size)
{
    return checked(oom, calloc(1, size ? size : 1));
}

char *alloc_strdup(struct oom_guard *oom, const char *text)
{
    return checked(oom, strdup(text));
}

char *alloc_printf(struct oom_guard *oom, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(oom, length < 0 ? NULL : text);
}

void *alloc_grow(struct oom_guard *oom, void *items, size_t *capacity, size_t count,
                 size_t item_size)
{
    if (items && count <= *capacity)
        return items;
    *capacity = count > 2 * *capacity ? count + 3 : 2 * *capacity + 1;
    return checked(oom, reallocarray(items, *capacity, item_size));
}
