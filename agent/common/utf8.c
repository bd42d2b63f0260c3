#include "common/utf8.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static bool is_scalar_value(uint32_t code)
{
    return code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
}

size_t utf8_decode(const char *text, uint32_t *code)
{
    static const uint32_t least[] = {[1] = 1, [2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if ((*bytes & 0xc0) == 0x80 || *bytes > 0xf4)
        return 0;
    size_t size = *bytes < 0x80 ? 1 : *bytes < 0xe0 ? 2 : *bytes < 0xf0 ? 3 : 4;
    uint32_t value = size == 1 ? *bytes : *bytes & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3fU);
    }
    if (value < least[size] || !is_scalar_value(value))
        return 0;
    *code = value;
    return size;
}

char *utf8_write(char *out, uint32_t code)
{
    static const unsigned char first_bytes[] = {0x00, 0xc0, 0xe0, 0xf0};
    if (!is_scalar_value(code))
        code = UTF8_REPLACEMENT;
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)(first_bytes[more] | code >> (6 * more));
    while (more--)
        *out++ = (char)(0x80 | (code >> (6 * more) & 0x3f));
    return out;
}

size_t utf8_valid_size(const char *text)
{
    size_t size = 0;
    uint32_t code;
    for (size_t step; (step = utf8_decode(text + size, &code));)
        size += step;
    return size;
}

void utf8_escape_invalid(char *out, const char *text)
{
    while (*text) {
        size_t size = utf8_valid_size(text);
        out = mempcpy(out, text, size);
        text += size;
        if (*text)
            out += snprintf(out, sizeof "\\xNN", "\\x%02x", (unsigned char)*text++);
    }
    *out = '\0';
}

size_t utf8_bom_size(const void *bytes, size_t size)
{
    return size >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}
