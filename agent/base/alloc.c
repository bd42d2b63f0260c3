#include "base/alloc.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static jmp_buf guard;

bool alloc_guard(bool (*work)(void))
{
    if (setjmp(guard))
        return false;
    return work();
}

void alloc_fail(void)
{
    longjmp(guard, 1);
}

static void *checked(void *memory)
{
    if (!memory)
        alloc_fail();
    return memory;
}

void *alloc_zeroed(size_t size)
{
    return checked(calloc(1, size ? size : 1));
}

char *alloc_strdup(const char *text)
{
    return checked(strdup(text));
}

char *alloc_printf(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : text);
}

void *alloc_grow(void *items, size_t *capacity, size_t count, size_t item_size)
{
    if (items && count <= *capacity)
        return items;
    *capacity = count > 2 * *capacity ? count + 3 : 2 * *capacity + 1;
    return checked(reallocarray(items, *capacity, item_size));
}
