#include "base/strbuf.h"

#include "base/units.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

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
    static const char separator[] = " · ";
    size_t used = strlen(buffer->text);
    size_t start = used > 0 ? used + strlen(separator) : 0;
    if (start >= sizeof buffer->text)
        return;
    va_list values;
    va_start(values, format);
    if (vsnprintf(buffer->text + start, sizeof buffer->text - start, format, values) > 0)
        memcpy(buffer->text + used, separator, start - used);
    va_end(values);
}

void strbuf_join_count(struct strbuf *buffer, int64_t count, const char *noun)
{
    strbuf_join(buffer, "%s %s%s", count_text(count).text, noun, plural(count));
}
