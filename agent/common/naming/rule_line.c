#include "common/naming/rule_line.h"

#include <string.h>

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

/* isalnum() would follow the traced program's locale. */
static bool is_capital(char c)
{
    return c >= 'A' && c <= 'Z';
}

static bool is_letter(char c)
{
    return is_capital(c) || (c >= 'a' && c <= 'z');
}

/* A blank stands for what lies beyond either end. */
static char char_at(struct span text, size_t offset)
{
    if (offset >= text.size)
        return ' ';
    return text.data[offset];
}

/* Takes the first `size` bytes of `text`. Neither part keeps white space at its ends. */
static struct span take(struct span *text, size_t size)
{
    struct span head = span_trim((struct span){text->data, size});
    *text = span_trim(span_from(*text, size));
    return head;
}

struct span rule_line_take(struct span *text)
{
    struct span line = {text->data, 0};
    while (line.size < text->size && line.data[line.size] != '\n' && line.data[line.size] != '\r')
        line.size++;
    *text = span_from(*text, line.size);
    if (text->size > 0)
        *text = span_from(*text, span_has_at(*text, 0, "\r\n") ? 2 : 1);
    return line;
}

struct span rule_line_take_word(struct span *line)
{
    size_t size = 0;
    while (!is_blank(char_at(*line, size)))
        size++;
    return take(line, size);
}

/* A comment begins with a word that is all "#". */
static bool is_comment_at(struct span text, size_t offset)
{
    if (!is_blank(char_at(text, offset - 1)))
        return false;
    size_t end = offset;
    while (char_at(text, end) == '#')
        end++;
    return end > offset && is_blank(char_at(text, end));
}

static size_t comment_offset(struct span text)
{
    size_t offset = 0;
    while (offset < text.size && !is_comment_at(text, offset))
        offset++;
    return offset;
}

/* The length of "=>" there, or of a "->" or "→" that stands apart as it would; else 0. */
static size_t arrow_length(struct span text, size_t offset)
{
    if (span_has_at(text, offset, "=>"))
        return 2;
    size_t length = span_has_at(text, offset, "->")             ? 2
                    : span_has_at(text, offset, "\xe2\x86\x92") ? 3
                                                                : 0;
    bool is_apart = is_blank(char_at(text, offset - 1)) || is_blank(char_at(text, offset + length));
    return is_apart ? length : 0;
}

/* A "=>" comes before the other arrows, which may then be part of the pattern. */
static size_t arrow_offset(struct span text)
{
    const char *plain = memmem(text.data, text.size, "=>", 2);
    size_t offset = plain ? (size_t)(plain - text.data) : 0;
    while (offset < text.size && !arrow_length(text, offset))
        offset++;
    return offset;
}

/* Takes what stands between a pair of quotes, or of Python's r"...", if they make a whole field:
 * one that is followed by nothing, a comment or an arrow, or with `is_word`, by any blank. */
static bool take_quoted(struct span *text, bool is_word, struct span *inside)
{
    size_t start = char_at(*text, 0) == 'r' ? 2 : 1, end = start;
    char quote = char_at(*text, start - 1);
    if (quote != '"' && quote != '\'' && quote != '`')
        return false;
    while (end < text->size && text->data[end] != quote)
        end += text->data[end] == '\\' ? 2 : 1;
    if (end >= text->size)
        return false;
    struct span rest = span_trim(span_from(*text, end + 1));
    if (rest.size > 0 && rest.data[0] != '#' && !arrow_length(rest, 0) &&
        !(is_word && is_blank(char_at(*text, end + 1))))
        return false;
    *inside = (struct span){text->data + start, end - start};
    *text = rest;
    return true;
}

static bool ends_in_separator(struct span field)
{
    char last = char_at(field, field.size - 1);
    return (last == ';' || last == ',') && char_at(field, field.size - 2) != '\\';
}

static const char separator_fault[] =
    "no \";\" or \",\" ends a rule or parts its results; if this is text, put it in quotes";

/* What in a field with no quotes was probably meant as something else; NULL if nothing. */
static const char *ambiguity_find(struct span field, bool may_hide_arrow)
{
    if (span_has_at(field, 0, "\xe2\x80\x9c") || span_has_at(field, 0, "\xe2\x80\x98"))
        return "a typographic quote: use a plain \"";
    for (size_t i = 1; i < field.size; i++) {
        bool starts_word = is_blank(field.data[i - 1]);
        if (starts_word && field.data[i] == '#' && is_letter(char_at(field, i + 1)))
            return "a comment needs a space after its \"#\"; if this is none, put it in quotes";
        if (starts_word && (span_has_at(field, i, "// ") || span_has_at(field, i, "; ")))
            return "a comment begins with \"# \"; if this is none, put it in quotes";
        if (may_hide_arrow && ((span_has_at(field, i, "->") && is_capital(char_at(field, i + 2))) ||
                               (starts_word && span_has_at(field, i, "= "))))
            return "write \"=>\" before a result; if this is none, put the pattern in quotes";
    }
    return NULL;
}

static const char *results_split(struct span text, unsigned max_results, bool is_new,
                                 struct rule_fields *fields)
{
    while (text.size > 0 && !is_comment_at(text, 0)) {
        if (text.data[0] == '#' && (fields->result_count > 0 || !fields->has_arrow))
            return "a comment needs a space after its \"#\"";
        if (fields->result_count == max_results) {
            fields->has_excess = true;
            break;
        }
        struct span *result = &fields->results[fields->result_count++];
        if (take_quoted(&text, max_results > 1, result))
            continue;
        *result = max_results > 1 ? rule_line_take_word(&text) : take(&text, comment_offset(text));
        const char *fault =
            is_new && ends_in_separator(*result) ? separator_fault : ambiguity_find(*result, false);
        if (fault)
            return fault;
    }
    return NULL;
}

const char *rule_line_split(struct span body, unsigned max_results, bool is_new,
                            struct rule_fields *fields)
{
    *fields = (struct rule_fields){0};
    bool is_quoted = take_quoted(&body, false, &fields->pattern);
    if (!is_quoted)
        fields->pattern = take(&body, arrow_offset((struct span){body.data, comment_offset(body)}));
    size_t arrow = arrow_length(body, 0);
    fields->has_arrow = arrow > 0;
    take(&body, arrow);

    if (is_new && !is_quoted && !fields->has_arrow && ends_in_separator(fields->pattern))
        return separator_fault;
    const char *fault =
        is_quoted ? NULL : ambiguity_find(fields->pattern, max_results > 0 && !fields->has_arrow);
    return fault ? fault : results_split(body, max_results, is_new, fields);
}
