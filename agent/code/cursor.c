#include "code/cursor.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "fields are copied as they lie");

enum {
    LEB_MORE = 0x80,
    LEB_SIGN = 0x40,
    LEB_BITS = 7,
};

static const struct cursor failure = {.failed = true};

struct cursor cursor_new(const void *bytes, size_t size)
{
    return (struct cursor){.at = bytes, .left = size};
}

struct cursor cursor_take(struct cursor *cursor, uint64_t size)
{
    if (cursor->failed || size > cursor->left) {
        *cursor = failure;
        return failure;
    }
    struct cursor part = cursor_new(cursor->at, size);
    if (size) {
        cursor->at += size;
        cursor->left -= size;
    }
    return part;
}

struct cursor cursor_from(struct cursor cursor, uint64_t offset)
{
    cursor_take(&cursor, offset);
    return cursor;
}

struct cursor cursor_slice(struct cursor cursor, uint64_t offset, uint64_t size)
{
    cursor_take(&cursor, offset);
    return cursor_take(&cursor, size);
}

void cursor_read(struct cursor *cursor, void *target, size_t size)
{
    struct cursor part = cursor_take(cursor, size);
    if (part.at)
        memcpy(target, part.at, size);
    else
        memset(target, 0, size);
}

#define DEFINE_READER(name, type)                  \
    type name(struct cursor *cursor)               \
    {                                              \
        type value;                                \
        cursor_read(cursor, &value, sizeof value); \
        return value;                              \
    }

DEFINE_READER(cursor_u8, uint8_t)
DEFINE_READER(cursor_u16, uint16_t)
DEFINE_READER(cursor_u32, uint32_t)
DEFINE_READER(cursor_u64, uint64_t)

static uint64_t read_leb(struct cursor *cursor, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += LEB_BITS) {
        uint8_t byte = cursor_u8(cursor);
        value |= (uint64_t)(byte & (LEB_MORE - 1)) << shift;
        if (byte & LEB_MORE)
            continue;
        if (is_signed && (byte & LEB_SIGN) && shift + LEB_BITS < 64)
            value |= UINT64_MAX << (shift + LEB_BITS);
        return value;
    }
    *cursor = failure;
    return 0;
}

uint64_t cursor_uleb(struct cursor *cursor)
{
    return read_leb(cursor, false);
}

int64_t cursor_sleb(struct cursor *cursor)
{
    return (int64_t)read_leb(cursor, true);
}

const char *cursor_string(struct cursor *cursor)
{
    const unsigned char *end = cursor->left ? memchr(cursor->at, 0, cursor->left) : NULL;
    if (!end) {
        *cursor = failure;
        return "";
    }
    return (const char *)cursor_take(cursor, (size_t)(end - cursor->at) + 1).at;
}
