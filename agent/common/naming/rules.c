#include "common/naming/rules.h"

#include "common/naming/rule_line.h"
#include "common/utf8.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <utlist.h>

enum {
    MAX_QUOTED_BYTES = 40
};

static const struct syntax {
    const char *keyword;
    const char *arguments; /* for messages */
    enum rule_stage stage;
    unsigned min_results, max_results;
} syntaxes[] = {
    [RULE_IGNORE] = {"ignore", "PATTERN", STAGE_CLEAN, 0, 0},
    [RULE_KEEP] = {"keep", "PATTERN", STAGE_CLEAN, 0, 0},
    [RULE_STRIP] = {"strip", "PATTERN", STAGE_CLEAN, 0, 0},
    [RULE_RENAME] = {"rename", "PATTERN => TEXT", STAGE_CLEAN, 1, 1},
    [RULE_NEST] = {"nest", "PATTERN", STAGE_CLEAN, 0, 0},
    [RULE_SCOPE] = {"scope", "PATTERN", STAGE_CLASSIFY, 0, 0},
    [RULE_LAYER] = {"layer", "PATTERN", STAGE_CLASSIFY, 0, 0},
    [RULE_BRICK] = {"brick", "PATTERN [=> CATEGORY]", STAGE_CLASSIFY, 0, 1},
    [RULE_CATEGORY] = {"category", "PATTERN => CATEGORY", STAGE_CLASSIFY, 1, 1},
    [RULE_OP] = {"op", "PATTERN => OP [CATEGORY]", STAGE_OP, 1, 2},
    [RULE_FUNCTION] = {"function", "PATTERN => OP [CATEGORY]", STAGE_OP, 1, 2},
    [RULE_CAST] = {"cast", "PATTERN => FROM TO", STAGE_OP, 2, 2},
    [RULE_PROMOTES] = {"promotes", "PATTERN", STAGE_PROMOTES, 0, 0},
    [RULE_DTYPE] = {"dtype", "PATTERN => DTYPE", STAGE_DTYPE, 1, 1},
};

struct reader {
    const struct rule_file *file;
    size_t line;
    char *error;
    size_t error_size;
};

__attribute__((format(printf, 2, 3))) static void reader_fail(const struct reader *reader,
                                                              const char *format, ...)
{
    char cause[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    snprintf(reader->error, reader->error_size, "%s:%zu: %s", reader->file->origin, reader->line,
             cause);
}

static bool read_kind(const struct reader *reader, struct span keyword, struct rule *rule)
{
    for (size_t i = 0; i < sizeof syntaxes / sizeof *syntaxes; i++) {
        if (strlen(syntaxes[i].keyword) == keyword.size &&
            strncasecmp(syntaxes[i].keyword, keyword.data, keyword.size) == 0) {
            rule->kind = (enum rule_kind)i;
            return true;
        }
    }
    reader_fail(reader,
                "unknown rule \"%.*s\": use ignore, keep, strip, rename, nest, scope, layer, "
                "brick, category, op, function, cast, promotes or dtype",
                (int)(keyword.size < MAX_QUOTED_BYTES ? keyword.size : MAX_QUOTED_BYTES),
                keyword.data);
    return false;
}

static struct pattern *read_pattern(const struct reader *reader, struct span text, bool whole)
{
    char cause[192];
    struct pattern *pattern = pattern_compile(text, whole, cause, sizeof cause);
    if (!pattern)
        reader_fail(reader, "%s", cause);
    return pattern;
}

/* Reads KEYWORD or KEYWORD@DOMAIN. */
static bool read_head(const struct reader *reader, struct span head, struct rule *rule)
{
    const char *at = memchr(head.data, '@', head.size);
    struct span keyword = {head.data, at ? (size_t)(at - head.data) : head.size};

    if (!read_kind(reader, keyword, rule))
        return false;
    if (!at)
        return true;
    if (syntaxes[rule->kind].stage > STAGE_CLASSIFY) {
        reader_fail(reader, "kernels have no domain: remove the \"@\" and what follows it");
        return false;
    }
    rule->domain = read_pattern(reader, (struct span){at + 1, head.size - keyword.size - 1}, true);
    return rule->domain != NULL;
}

static bool read_body(const struct reader *reader, struct span text, struct rule *rule)
{
    const struct syntax *syntax = &syntaxes[rule->kind];
    struct rule_fields fields;
    const char *ambiguity =
        rule_line_split(text, syntax->max_results, rule->role == RULES_OF_USER, &fields);
    if (ambiguity) {
        reader_fail(reader, "%s", ambiguity);
        return false;
    }
    if (fields.pattern.size == 0 || fields.has_excess ||
        fields.result_count < syntax->min_results ||
        fields.has_arrow != (fields.result_count > 0)) {
        reader_fail(reader, "expected \"%s %s\"", syntax->keyword, syntax->arguments);
        return false;
    }
    for (unsigned i = 0; i < fields.result_count; i++) {
        rule->results[i] = strndup(fields.results[i].data, fields.results[i].size);
        if (!rule->results[i]) {
            reader_fail(reader, "out of memory");
            return false;
        }
    }
    rule->pattern = read_pattern(reader, fields.pattern, rule->kind == RULE_DTYPE);
    return rule->pattern != NULL;
}

/* The length of "$N" or "${N}" at the start of `text`, or 0 if that is no group of the rule. */
static size_t reference_length(const struct rule *rule, const char *text)
{
    bool braced = text[1] == '{';
    const char *digits = text + (braced ? 2 : 1);

    if (strspn(digits, "0123456789") != 1 || (braced && digits[1] != '}') ||
        (unsigned)(digits[0] - '0') > pattern_group_count(rule->pattern))
        return 0;
    return braced ? 4 : 2;
}

static bool replacement_is_valid(const struct rule *rule, const char *text)
{
    while ((text = strchr(text, '$'))) {
        size_t length = text[1] == '$' ? 2 : reference_length(rule, text);
        if (length == 0)
            return false;
        text += length;
    }
    return true;
}

static bool dtype_is_valid(const struct rule *rule, const char *text)
{
    return text[0] != '$' || (reference_length(rule, text) == 2 && text[2] == '\0');
}

/* As in \1, \g<1> and \g{1}, which is how sed, Python and Perl name a group. */
static bool has_backslash_reference(const char *text)
{
    for (; (text = strchr(text, '\\')); text++)
        if (strspn(text + 1, "0123456789") || (text[1] == 'g' && strspn(text + 2, "<{")))
            return true;
    return false;
}

static bool has_dollar_reference(const struct rule *rule, const char *text)
{
    for (; (text = strchr(text, '$')); text++)
        if (reference_length(rule, text))
            return true;
    return false;
}

static const char *result_fault(const struct rule *rule, const char *text)
{
    if (rule->kind == RULE_RENAME && !replacement_is_valid(rule, text))
        return "a \"$\" names no group of the pattern: write $1 to $9, ${1} before a digit, or $$";
    if (rule->kind == RULE_CAST && !dtype_is_valid(rule, text))
        return "a \"$\" names no group of the pattern: write $1 to $9, a dtype, or ?";
    if (rule->role != RULES_OF_USER) /* the version that stored it may have allowed these */
        return NULL;
    if (rule->kind == RULE_RENAME || rule->kind == RULE_CAST)
        return has_backslash_reference(text) ? "a group is written $1, not \\1" : NULL;
    return has_backslash_reference(text) || has_dollar_reference(rule, text)
               ? "only rename and cast can use a group in their result"
               : NULL;
}

/* Why the rule's use of its pattern's groups is wrong, or NULL. */
static const char *group_fault(const struct rule *rule)
{
    for (size_t i = 0; i < RULE_MAX_RESULTS && rule->results[i]; i++) {
        const char *fault = result_fault(rule, rule->results[i]);
        if (fault)
            return fault;
    }
    if (rule->kind == RULE_LAYER && pattern_group_count(rule->pattern) == 0)
        return "a layer's pattern needs a group around the index, as in ^stage(\\d+)$";
    return NULL;
}

static void rule_free(struct rule *rule)
{
    pattern_free(rule->pattern);
    pattern_free(rule->domain);
    free(rule->results[0]);
    free(rule->results[1]);
    free(rule);
}

static bool read_fields(const struct reader *reader, struct span text, struct rule *rule)
{
    struct span head = rule_line_take_word(&text);
    if (!read_head(reader, head, rule) || !read_body(reader, text, rule))
        return false;

    const char *fault = group_fault(rule);
    if (fault)
        reader_fail(reader, "%s", fault);
    return !fault;
}

static bool read_line(const struct reader *reader, struct span text, struct rule_set *set)
{
    /* Files that were joined have a byte order mark at the start of each part. */
    size_t bom_size = utf8_bom_size(text.data, text.size);
    text = span_trim((struct span){text.data + bom_size, text.size - bom_size});
    if (memchr(text.data, '\0', text.size)) {
        reader_fail(reader, "this is UTF-16 or binary data: save the file as UTF-8");
        return false;
    }
    if (text.size == 0 || text.data[0] == '#')
        return true;
    if (memmem(text.data, text.size, "\xc2\xa0", 2)) {
        reader_fail(reader, "a no-break space: use a plain one, or \\xc2\\xa0 in a pattern");
        return false;
    }

    struct rule *rule = calloc(1, sizeof *rule);
    if (!rule) {
        reader_fail(reader, "out of memory");
        return false;
    }
    rule->line = reader->line;
    rule->role = reader->file->role;
    if (!read_fields(reader, text, rule)) {
        rule_free(rule);
        return false;
    }
    DL_APPEND(set->stages[syntaxes[rule->kind].stage], rule);
    if (rule->role == RULES_OF_USER)
        DL_APPEND2(set->of_user, rule, prev_of_user, next_of_user);
    return true;
}

bool rule_set_read(struct rule_set *set, const struct rule_file *file, char *error,
                   size_t error_size)
{
    struct reader reader = {.file = file, .error = error, .error_size = error_size};

    for (struct span text = {file->text, file->size}; text.size > 0;) {
        reader.line++;
        if (!read_line(&reader, rule_line_take(&text), set))
            return false;
    }
    return true;
}

void rule_set_clear(struct rule_set *set)
{
    for (size_t stage = 0; stage < STAGE_COUNT; stage++) {
        struct rule *rule, *next;
        DL_FOREACH_SAFE (set->stages[stage], rule, next)
            rule_free(rule);
    }
    *set = (struct rule_set){0};
}
