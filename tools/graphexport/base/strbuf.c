#include "base/strbuf.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/units.h"

void strbuf_add(struct strbuf *buffer, const char *format, ...)
{
    size_t length = strlen(buffer->text);
    va_list values;
    va_start(values, format);
    vsnprintf(buffer->text + length, sizeof buffer->text - length, format, values);
    va_end(values);
}

void strbuf_join(struct strbuf *buffer, const char *format, ...)
{
    struct strbuf part;
    va_list values;
    va_start(values, format);
    vsnprintf(part.text, sizeof part.text, format, values);
    va_end(values);

    size_t used = strlen(buffer->text);
    if (*part.text && snprintf(buffer->text + used, sizeof buffer->text - used, "%s%s",
                               used ? " · " : "", part.text) < 0)
        buffer->text[used] = '\0';
}

void strbuf_join_count(struct strbuf *buffer, int64_t count, const char *noun)
{
    strbuf_join(buffer, "%s %s%s", count_text(count).text, noun, plural(count));
}
