/* For the comparisons that qsort() and bsearch() take. */
#ifndef GRAPHEXPORT_BASE_SORT_H
#define GRAPHEXPORT_BASE_SORT_H

#include <stdint.h>
#include <string.h>

/* -1, 0 or 1, for two numbers or pointers of any one type. Swap them for a falling order. */
#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))

/* The first of these comparisons that is not 0. All of them are evaluated. */
#define ORDER_BY(...) \
    first_order((const int[]){__VA_ARGS__}, sizeof(int[]){__VA_ARGS__} / sizeof(int))

static inline int first_order(const int *orders, size_t count)
{
    size_t i = 0;
    while (i + 1 < count && orders[i] == 0)
        i++;
    return orders[i];
}

/* NULL counts as empty. */
static inline int text_compare(const char *left, const char *right)
{
    return left == right ? 0 : strcmp(left ? left : "", right ? right : "");
}

/* Of two int64_t, or of structs that begin with one. */
static inline int integer_compare(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

/* Binary search: sets `result` to the first `index` below `count` for which `is_before` is false,
 * or to `count`. All indexes for which it is true must come first. */
#define PARTITION_POINT(result, count, index, is_before) \
    do {                                                 \
        size_t low_ = 0, high_ = (count);                \
        while (low_ < high_) {                           \
            size_t index = low_ + (high_ - low_) / 2;    \
            if (is_before)                               \
                low_ = (index) + 1;                      \
            else                                         \
                high_ = (index);                         \
        }                                                \
        (result) = low_;                                 \
    } while (0)

#endif
