/* Comparators for qsort() and bsearch(). */
#ifndef AGENT_BASE_COMPARE_H
#define AGENT_BASE_COMPARE_H

/* Defines `name`, which orders items of `type` by `member`, ascending. */
#define DEFINE_COMPARATOR(name, type, member)                                   \
    static int name(const void *a, const void *b)                               \
    {                                                                           \
        const type *left = a, *right = b;                                       \
        return (left->member > right->member) - (left->member < right->member); \
    }

#endif
