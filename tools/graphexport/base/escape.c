#include "base/escape.h"

#include "common/utf8.h"

#include <stdbool.h>
#include <stdint.h>

#define REPLACEMENT "\xef\xbf\xbd"
#define ELLIPSIS "\xe2\x80\xa6"

struct character {
    uint32_t code;     /* the code point */
    const char *bytes; /* valid UTF-8 */
    size_t length;     /* of `bytes` */
};

/* Reads one character and moves `*cursor` past it. A bad byte reads as U+FFFD. */
static struct character character_read(const char **cursor)
{
    struct character character = {(unsigned char)**cursor, *cursor, 1};
    if (character.code >= 0x80)
        character.length = utf8_decode(*cursor, &character.code);
    *cursor += character.length > 0 ? character.length : 1;
    return character.length > 0
               ? character
               : (struct character){UTF8_REPLACEMENT, REPLACEMENT, sizeof REPLACEMENT - 1};
}

/* Controls, line separators, marks that reorder text, and the two code points that XML forbids. */
static bool is_unprintable(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069) || code == 0xfffe || code == 0xffff;
}

/* What follows the backslash in the spelling of an unprintable character. */
static size_t spelling_format(char spelling[static 12], uint32_t code)
{
    if (code == '\n' || code == '\t' || code == '\r')
        return (size_t)snprintf(spelling, 12, "%c", code == '\n' ? 'n' : code == '\t' ? 't' : 'r');
    return (size_t)snprintf(spelling, 12, code < 0x100 ? "x%02x" : "u%04x", code);
}

/* Printable ASCII, which nearly all text is, needs no decoding. */
static bool is_plain(char byte)
{
    return byte >= ' ' && byte <= '~';
}

static size_t character_columns(uint32_t code)
{
    static const uint32_t wide[][2] = {{0x1100, 0x115f},  {0x2e80, 0xa4cf}, {0xac00, 0xd7a3},
                                       {0xf900, 0xfaff},  {0xff00, 0xff60}, {0x1f300, 0x1faff},
                                       {0x20000, 0x3fffd}};
    char spelling[12];
    if (is_unprintable(code))
        return 1 + spelling_format(spelling, code);
    for (size_t i = 0; i < sizeof wide / sizeof *wide && code >= wide[i][0]; i++)
        if (code <= wide[i][1])
            return 2;
    return 1;
}

/* NULL if the character stands for itself. */
static const char *escape_find(uint32_t code, enum text_syntax syntax)
{
    static const char *const escapes[][128] = {
        [TEXT_TERMINAL] = {NULL},
        [TEXT_DOT] = {['"'] = "\\\"", ['\\'] = "\\\\", ['&'] = "&amp;"},
        [TEXT_DOT_TOOLTIP] = {['"'] = "\\\"", ['\\'] = "\\\\\\\\", ['&'] = "&amp;"},
        [TEXT_DOT_HTML] = {['"'] = "&quot;",
                           ['\\'] = "\\\\",
                           ['&'] = "&amp;",
                           ['<'] = "&lt;",
                           ['>'] = "&gt;",
                           [']'] = "&#93;"},
        [TEXT_JSON] = {['"'] = "\\\"", ['\\'] = "\\\\", ['<'] = "\\u003c"},
        [TEXT_JSON_REPORT] = {['"'] = "\\\"", ['\\'] = "\\\\"},
        [TEXT_JSON_SOURCE] = {['\n'] = "\n"},
    };
    return code < 128 ? escapes[syntax][code] : NULL;
}

static void unprintable_write(FILE *out, uint32_t code, enum text_syntax syntax)
{
    if (syntax >= TEXT_JSON) {
        fprintf(out, "\\u%04x", code);
        return;
    }
    char spelling[12];
    spelling_format(spelling, code);
    const char *backslash = escape_find('\\', syntax);
    fprintf(out, "%s%s", backslash ? backslash : "\\", spelling);
}

static void character_write(FILE *out, struct character character, enum text_syntax syntax)
{
    const char *escape = escape_find(character.code, syntax);
    if (escape)
        fputs(escape, out);
    else if (is_unprintable(character.code))
        unprintable_write(out, character.code, syntax);
    else
        for (size_t i = 0; i < character.length; i++)
            putc_unlocked(character.bytes[i], out);
}

void text_write(FILE *out, const char *text, enum text_syntax syntax)
{
    while (text && *text) {
        if (is_plain(*text) && !escape_find((uint32_t)*text, syntax))
            putc_unlocked(*text++, out);
        else
            character_write(out, character_read(&text), syntax);
    }
}

/* Stops counting once past `limit`, so that clipping a huge name costs little. */
static size_t columns_count(const char *text, size_t limit)
{
    size_t columns = 0;
    while (text && *text && columns <= limit) {
        if (is_plain(*text)) {
            columns++;
            text++;
        } else {
            columns += character_columns(character_read(&text).code);
        }
    }
    return columns;
}

size_t text_columns(const char *text)
{
    return columns_count(text, SIZE_MAX);
}

size_t text_write_clipped(FILE *out, const char *text, enum text_syntax syntax, size_t max_columns)
{
    size_t columns = columns_count(text, max_columns);
    if (columns <= max_columns) {
        text_write(out, text, syntax);
        return columns;
    }
    if (max_columns == 0)
        return 0;
    for (columns = 1;;) {
        struct character character = character_read(&text);
        if (columns + character_columns(character.code) > max_columns)
            break;
        columns += character_columns(character.code);
        character_write(out, character, syntax);
    }
    fputs(ELLIPSIS, out);
    return columns;
}

size_t text_fitting_bytes(const char *text, size_t max_columns)
{
    const char *end = text;
    size_t columns = 0;
    for (const char *next = text; *next; end = next)
        if ((columns += character_columns(character_read(&next).code)) > max_columns)
            break;
    return (size_t)(end - text);
}
