#include "common/naming/function_name.h"

#include <string.h>

size_t brackets_length(struct span text)
{
    size_t angles = 0, others = 0, length = 0;
    do {
        char c = text.data[length++];
        if (c == '(' || c == '[' || c == '{')
            others++;
        else if (others && (c == ')' || c == ']' || c == '}'))
            others--;
        else if (!others && c == '<')
            angles++;
        else if (!others && angles && c == '>')
            angles--;
    } while (length < text.size && (angles || others));
    return length;
}

static struct span span_from(struct span text, size_t offset)
{
    return (struct span){text.data + offset, text.size - offset};
}

static bool starts_with(struct span text, const char *prefix)
{
    return text.size >= strlen(prefix) && memcmp(text.data, prefix, strlen(prefix)) == 0;
}

struct function_name function_name_split(struct span name)
{
    const struct span none = {name.data + name.size, 0};
    for (size_t start = 0, at = 0; at < name.size;) {
        char c = name.data[at];
        if (c != '<' && c != '(') {
            start = c == ' ' ? at + 1 : start;
            at++;
            continue;
        }
        struct span brackets = {name.data + at, brackets_length(span_from(name, at))};
        struct span rest = span_from(name, at + brackets.size);
        /* Brackets may belong to a namespace, a class or the return type. */
        if (starts_with(rest, "::") || (c == '<' && starts_with(rest, " ") && rest.size > 1)) {
            at += brackets.size;
            continue;
        }
        struct span path = {name.data + start, at - start};
        return c == '<' ? (struct function_name){path, brackets, rest}
                        : (struct function_name){path, none, span_from(name, at)};
    }
    return (struct function_name){name, none, none};
}
