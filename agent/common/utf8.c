#include "common/utf8.h"

#include "base/alloc.h"

#include <stdio.h>
#include <string.h>

/* The bytes of the character at `c`; 0 for the end, a broken or overlong form, or a surrogate. */
static size_t character_size(const unsigned char *c)
{
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    if (*c < 0xc0 || *c > 0xf4)
        return *c && *c < 0x80;
    size_t size = *c < 0xe0 ? 2 : *c < 0xf0 ? 3 : 4;
    uint32_t point = *c & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((c[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (c[i] & 0x3fU);
    }
    bool is_surrogate = point >= 0xd800 && point <= 0xdfff;
    return point >= least[size] && point <= 0x10ffff && !is_surrogate ? size : 0;
}

static size_t valid_prefix_size(const char *text)
{
    size_t size = 0;
    for (size_t step; (step = character_size((const unsigned char *)text + size));)
        size += step;
    return size;
}

char *utf8_sanitize(const char *text)
{
    if (!text[valid_prefix_size(text)])
        return NULL;
    char *sanitized = alloc_zeroed(strlen("\\xNN") * strlen(text) + 1), *end = sanitized;
    while (*text) {
        size_t size = valid_prefix_size(text);
        end = mempcpy(end, text, size);
        text += size;
        if (*text)
            end += snprintf(end, sizeof "\\xNN", "\\x%02x", (unsigned char)*text++);
    }
    return sanitized;
}
