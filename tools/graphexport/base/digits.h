/* Integers for the formats that write millions of them, where printf() would take most of the
 * time. */
#ifndef GRAPHEXPORT_BASE_DIGITS_H
#define GRAPHEXPORT_BASE_DIGITS_H

#include <stdint.h>
#include <stdio.h>

static inline void digits_write(FILE *out, int64_t value)
{
    char digits[20];
    size_t count = 0;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do
        digits[count++] = (char)('0' + rest % 10);
    while ((rest /= 10) > 0);
    if (value < 0)
        putc_unlocked('-', out);
    while (count > 0)
        putc_unlocked(digits[--count], out);
}

#endif
