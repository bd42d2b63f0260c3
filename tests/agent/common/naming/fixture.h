/* What the suites of the naming rules share. */
#ifndef TESTS_AGENT_COMMON_NAMING_FIXTURE_H
#define TESTS_AGENT_COMMON_NAMING_FIXTURE_H

#include "common/naming/naming.h"
#include "suite.h"

#include <stdlib.h>
#include <string.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

/* `rules` is the user's file, or NULL. */
static inline struct naming *naming_with(const char *rules)
{
    char error[512] = "";
    struct naming *naming =
        naming_new(rules, rules ? strlen(rules) : 0, "my.rules", error, sizeof error);
    ck_assert_msg(naming != NULL, "%s", error);
    return naming;
}

static inline struct range_meaning range(struct naming *naming, const char *name)
{
    struct range_meaning meaning;
    ck_assert(naming_range(naming, NULL, name, &meaning));
    return meaning;
}

static inline struct kernel_meaning kernel(struct naming *naming, const char *name)
{
    struct kernel_meaning meaning;
    ck_assert(naming_kernel(naming, name, &meaning));
    return meaning;
}

/* `head`, `count` times `unit`, and `tail`. The caller frees it. */
static inline char *repeated(const char *head, const char *unit, size_t count, const char *tail)
{
    char *text = malloc(strlen(head) + count * strlen(unit) + strlen(tail) + 1);
    ck_assert_ptr_nonnull(text);
    char *end = stpcpy(text, head);
    while (count-- > 0)
        end = stpcpy(end, unit);
    stpcpy(end, tail);
    return text;
}

#endif
