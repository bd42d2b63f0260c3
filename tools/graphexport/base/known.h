/* Numbers that may be unknown, as SQL's NULL is: UNKNOWN in an integer, and NAN in a double. */
#ifndef GRAPHEXPORT_BASE_KNOWN_H
#define GRAPHEXPORT_BASE_KNOWN_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#define UNKNOWN INT64_MIN

static inline bool is_known(int64_t value)
{
    return value != UNKNOWN;
}

static inline int64_t known_or(int64_t value, int64_t fallback)
{
    return is_known(value) ? value : fallback;
}

/* Adds as SQL's sum() does: unknown only if both are. Saturates instead of overflowing. */
static inline int64_t known_add(int64_t left, int64_t right)
{
    if (!is_known(left) || !is_known(right))
        return known_or(left, right);
    int64_t sum;
    if (__builtin_add_overflow(left, right, &sum))
        return right > 0 ? INT64_MAX : -INT64_MAX;
    return sum;
}

/* Each skips an unknown time. */
static inline int64_t later_ns(int64_t left, int64_t right)
{
    return left > right ? left : right;
}

static inline int64_t earlier_ns(int64_t left, int64_t right)
{
    return !is_known(left) || (is_known(right) && right < left) ? right : left;
}

static inline double real_add(double left, double right)
{
    return isnan(left) ? right : isnan(right) ? left : left + right;
}

static inline double known_real(int64_t value)
{
    return is_known(value) ? (double)value : NAN;
}

/* The nearest integer; unknown for NaN and for what does not fit. */
static inline int64_t known_round(double value)
{
    if (!(value > -9e18 && value < 9e18))
        return UNKNOWN;
    return (int64_t)(value < 0 ? value - 0.5 : value + 0.5);
}

static inline bool real_is_whole(double value)
{
    return fabs(value - round(value)) < 1e-6;
}

/* The whole number from which only the rounding of fractions keeps it; else `value` itself. */
static inline double real_snap(double value)
{
    return fabs(value - round(value)) < 1e-11 * fabs(value) ? round(value) : value;
}

static inline void real_add_to(double *sum, double amount)
{
    *sum = real_add(*sum, amount);
}

#endif
