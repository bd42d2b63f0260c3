#include "fixture.h"

#include "base/file.h"

#include <check.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int allocations_until_failure;

unsigned char *fixture_read(const char *name, size_t *size)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", IMAGES, name);
    char *bytes = file_read_regular(path, SIZE_MAX, size);
    ck_assert_msg(bytes, "cannot read %s", path);
    return (unsigned char *)bytes;
}

const struct cubin *fixture_cubin(const char *name)
{
    static unsigned char *bytes;
    static struct cubin cubin;
    size_t size;
    free(bytes);
    bytes = fixture_read(name, &size);
    ck_assert_int_eq(cubin_open(&cubin, bytes, size), CODE_OK);
    return &cubin;
}

bool fixture_find_function(const struct cubin *cubin, const char *name, struct cubin_symbol *found)
{
    for (uint32_t i = 1; i < cubin->symbol_count; i++) {
        *found = cubin_symbol(cubin, i);
        if (found->is_function && strcmp(found->name, name) == 0)
            return true;
    }
    return false;
}

struct cubin_symbol fixture_function(const struct cubin *cubin, const char *symbol)
{
    struct cubin_symbol function;
    ck_assert_msg(fixture_find_function(cubin, symbol, &function), "no function %s", symbol);
    return function;
}

void fixture_fail_allocation(int nth)
{
    allocations_until_failure = nth;
}

static bool must_fail(void)
{
    return allocations_until_failure && --allocations_until_failure == 0;
}

void *__real_malloc(size_t size);
void *__real_reallocarray(void *array, size_t count, size_t size);
char *__real_strdup(const char *text);

void *__wrap_malloc(size_t size)
{
    return must_fail() ? NULL : __real_malloc(size);
}

void *__wrap_reallocarray(void *array, size_t count, size_t size)
{
    return must_fail() ? NULL : __real_reallocarray(array, count, size);
}

char *__wrap_strdup(const char *text)
{
    return must_fail() ? NULL : __real_strdup(text);
}
