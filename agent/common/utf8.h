/* UTF-8, whatever the locale. */
#ifndef AGENT_COMMON_UTF8_H
#define AGENT_COMMON_UTF8_H

#include <stddef.h>
#include <stdint.h>

enum {
    UTF8_REPLACEMENT = 0xfffd
};

/* Reads the character at `text` and returns its length in bytes. Returns 0, and leaves `*code`
 * alone, for the terminating NUL, a broken or overlong sequence, or a surrogate. */
size_t utf8_decode(const char *text, uint32_t *code);

/* Writes 1 to 4 bytes and returns their end. An invalid code point becomes UTF8_REPLACEMENT. */
char *utf8_write(char *out, uint32_t code);

/* The length of the longest prefix of `text` that is valid. */
size_t utf8_valid_size(const char *text);

/* The length of the byte order mark with which `size` bytes start: 3 or 0. */
size_t utf8_bom_size(const void *bytes, size_t size);

/* Copies `text` with each invalid byte spelled \xNN. `out` needs 4 * strlen(text) + 1 bytes. */
void utf8_escape_invalid(char *out, const char *text);

#endif
