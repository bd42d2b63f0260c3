/* Questions about strings that libc lacks, or answers by the traced program's locale. */
#ifndef AGENT_COMMON_TEXT_H
#define AGENT_COMMON_TEXT_H

#include <stdbool.h>
#include <string.h>

static inline bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

/* Reads `text` no further than the first byte that differs. */
static inline bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* What follows the first `label` in `text`, or NULL. */
static inline const char *text_after(const char *text, const char *label)
{
    const char *found = strstr(text, label);
    return found ? found + strlen(label) : NULL;
}

#endif
