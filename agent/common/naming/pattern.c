#include "common/naming/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    BASE_STEPS = 100000,
    STEPS_PER_BYTE = 128,
    MAX_HEAP_KIB = 4096,
    MAX_REPLACED_BYTES = 1 << 20,
};

struct pattern {
    pcre2_code *code;
};

struct matcher {
    pcre2_match_data *data;
    pcre2_match_context *context;
    const char *subject;
    size_t position; /* in the subject, at the last step */
    size_t steps_left;
};

struct pattern *pattern_compile(struct span text, bool whole, char *error, size_t error_size)
{
    /* Names may hold any bytes, so a pattern may not ask for UTF-8. */
    uint32_t options = PCRE2_AUTO_CALLOUT | PCRE2_NEVER_UTF | PCRE2_DOTALL | PCRE2_DOLLAR_ENDONLY;
    if (whole)
        options |= PCRE2_ANCHORED | PCRE2_ENDANCHORED;

    struct pattern *pattern = malloc(sizeof *pattern);
    int cause = PCRE2_ERROR_HEAP_FAILED;
    size_t offset = 0;
    if (pattern) {
        pattern->code =
            pcre2_compile((PCRE2_SPTR)text.data, text.size, options, &cause, &offset, NULL);
        if (pattern->code)
            return pattern;
        free(pattern);
    }
    if (cause == PCRE2_ERROR_HEAP_FAILED) {
        snprintf(error, error_size, "out of memory");
    } else {
        PCRE2_UCHAR message[128];
        pcre2_get_error_message(cause, message, sizeof message);
        snprintf(error, error_size, "%s at offset %zu of the pattern", (char *)message, offset);
    }
    return NULL;
}

void pattern_free(struct pattern *pattern)
{
    if (pattern)
        pcre2_code_free(pattern->code);
    free(pattern);
}

unsigned pattern_group_count(const struct pattern *pattern)
{
    uint32_t count = 0;
    pcre2_pattern_info(pattern->code, PCRE2_INFO_CAPTURECOUNT, &count);
    return count;
}

/* PCRE2's own limit starts afresh at each offset of the subject and counts a run such as `.*` as
 * one step, so it would let a long name take hours. This charges every item and every byte. */
static int matcher_charge(pcre2_callout_block *step, void *data)
{
    struct matcher *matcher = data;
    size_t here = step->current_position;
    size_t cost = 1 + (here > matcher->position ? here - matcher->position : 0);

    if (cost > matcher->steps_left)
        return PCRE2_ERROR_MATCHLIMIT;
    matcher->steps_left -= cost;
    matcher->position = here;
    return 0;
}

struct matcher *matcher_new(void)
{
    struct matcher *matcher = calloc(1, sizeof *matcher);
    if (!matcher)
        return NULL;
    matcher->data = pcre2_match_data_create(PATTERN_MAX_GROUP + 1, NULL);
    matcher->context = pcre2_match_context_create(NULL);
    if (!matcher->data || !matcher->context) {
        matcher_free(matcher);
        return NULL;
    }
    pcre2_set_callout(matcher->context, matcher_charge, matcher);
    pcre2_set_heap_limit(matcher->context, MAX_HEAP_KIB);
    return matcher;
}

void matcher_free(struct matcher *matcher)
{
    if (!matcher)
        return;
    pcre2_match_data_free(matcher->data);
    pcre2_match_context_free(matcher->context);
    free(matcher);
}

static void matcher_start(struct matcher *matcher, struct span subject)
{
    matcher->subject = subject.data;
    matcher->position = 0;
    matcher->steps_left = BASE_STEPS + STEPS_PER_BYTE * subject.size;
}

enum match matcher_find(struct matcher *matcher, const struct pattern *pattern, struct span subject)
{
    matcher_start(matcher, subject);
    int status = pcre2_match(pattern->code, (PCRE2_SPTR)subject.data, subject.size, 0, 0,
                             matcher->data, matcher->context);
    if (status >= 0)
        return MATCH_FOUND;
    if (status == PCRE2_ERROR_NOMATCH)
        return MATCH_NONE;
    return status == PCRE2_ERROR_NOMEMORY ? MATCH_NO_MEMORY : MATCH_ABANDONED;
}

struct span matcher_group(const struct matcher *matcher, unsigned group)
{
    const size_t *ends = pcre2_get_ovector_pointer(matcher->data) + 2 * group;
    if (ends[0] == PCRE2_UNSET || ends[1] < ends[0])
        return (struct span){"", 0};
    return (struct span){matcher->subject + ends[0], ends[1] - ends[0]};
}

static bool buffer_reserve(struct text_buffer *buffer, size_t size)
{
    if (size <= buffer->capacity)
        return true;
    char *data = realloc(buffer->data, size);
    if (!data)
        return false;
    *buffer = (struct text_buffer){data, size};
    return true;
}

enum match matcher_replace(struct matcher *matcher, const struct pattern *pattern,
                           struct span subject, const char *replacement, struct text_buffer *buffer,
                           struct span *result)
{
    const uint32_t options =
        PCRE2_SUBSTITUTE_GLOBAL | PCRE2_SUBSTITUTE_UNSET_EMPTY | PCRE2_SUBSTITUTE_OVERFLOW_LENGTH;

    for (size_t needed = subject.size + 1;;) {
        if (!buffer_reserve(buffer, needed))
            return MATCH_NO_MEMORY;
        matcher_start(matcher, subject);
        needed = buffer->capacity;
        int count =
            pcre2_substitute(pattern->code, (PCRE2_SPTR)subject.data, subject.size, 0, options,
                             matcher->data, matcher->context, (PCRE2_SPTR)replacement,
                             PCRE2_ZERO_TERMINATED, (PCRE2_UCHAR *)buffer->data, &needed);
        if (count >= 0) {
            *result = (struct span){buffer->data, needed};
            return count > 0 ? MATCH_FOUND : MATCH_NONE;
        }
        /* One code stands for a full buffer, which sets `needed`, and for a failed allocation. */
        if (count == PCRE2_ERROR_NOMEMORY && (needed == PCRE2_UNSET || needed <= buffer->capacity))
            return MATCH_NO_MEMORY;
        if (count != PCRE2_ERROR_NOMEMORY || needed > MAX_REPLACED_BYTES)
            return MATCH_ABANDONED;
    }
}

/* isspace() would follow the traced program's locale. */
static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

struct span span_trim(struct span text)
{
    while (text.size > 0 && is_space(text.data[0])) {
        text.data++;
        text.size--;
    }
    while (text.size > 0 && is_space(text.data[text.size - 1]))
        text.size--;
    return text;
}
