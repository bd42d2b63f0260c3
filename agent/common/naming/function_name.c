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
        if (span_has_at(rest, 0, "::") ||
            (c == '<' && span_has_at(rest, 0, " ") && rest.size > 1)) {
            at += brackets.size;
            continue;
        }
        struct span path = {name.data + start, at - start};
        return (struct function_name){path, c == '<' ? brackets : none};
    }
    return (struct function_name){name, none};
}
