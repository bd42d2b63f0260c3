#include "base/json.h"

#include "base/escape.h"
#include "base/known.h"
#include "base/memory.h"
#include "common/utf8.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

char *text_valid_utf8(const char *text)
{
    char *copy = memory_array(strlen(text) + 1, 3); /* U+FFFD takes three bytes */
    for (char *end = copy; *text;) {
        size_t length = utf8_valid_size(text);
        end = length > 0 ? mempcpy(end, text, length) : utf8_write(end, UTF8_REPLACEMENT);
        text += length > 0 ? length : 1;
    }
    return copy;
}

json_t *json_text(const char *text)
{
    if (!text)
        return json_null();
    char *valid = text_valid_utf8(text);
    json_t *value = json_string_nocheck(valid);
    free(valid);
    return value;
}

json_t *json_known(int64_t value)
{
    return is_known(value) ? json_integer(value) : json_null();
}

json_t *json_finite(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

void json_write(FILE *out, json_t *value, size_t flags)
{
    char *source = value ? json_dumps(value, flags | JSON_ENCODE_ANY) : NULL;
    if (!source)
        memory_exhausted();
    text_write(out, source, TEXT_JSON_SOURCE);
    free(source);
    json_decref(value);
}

void json_print(FILE *out, json_t *value)
{
    json_write(out, value, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    fputc('\n', out);
}
