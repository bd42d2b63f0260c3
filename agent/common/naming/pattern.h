/* PCRE2 patterns over bytes, matched in bounded time and memory. */
#ifndef AGENT_COMMON_NAMING_PATTERN_H
#define AGENT_COMMON_NAMING_PATTERN_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

enum {
    PATTERN_MAX_GROUP = 9
};

struct pattern;
struct matcher; /* the working memory of matches, and the groups of the last one */

/* Bytes that belong to someone else and need not end in a NUL. */
struct span {
    const char *data;
    size_t size;
};

/* Memory that grows on demand. Its owner frees `data`. */
struct text_buffer {
    char *data;
    size_t capacity;
};

enum match {
    MATCH_NONE,
    MATCH_FOUND,
    MATCH_ABANDONED, /* it would have taken too much time or memory */
    MATCH_NO_MEMORY,
};

/* NULL on failure, with the cause in `error`. With `whole`, a match must cover all of a subject. */
struct pattern *pattern_compile(struct span text, bool whole, char *error, size_t error_size);
void pattern_free(struct pattern *pattern);
unsigned pattern_group_count(const struct pattern *pattern);

/* NULL if out of memory. */
struct matcher *matcher_new(void);
void matcher_free(struct matcher *matcher);

enum match matcher_find(struct matcher *matcher, const struct pattern *pattern,
                        struct span subject);

/* Part of the subject of the last successful matcher_find(); empty if the group took no part. */
struct span matcher_group(const struct matcher *matcher, unsigned group);

/* Replaces every match. On MATCH_FOUND, `result` lies in `buffer`, which must not hold `subject`.
 */
enum match matcher_replace(struct matcher *matcher, const struct pattern *pattern,
                           struct span subject, const char *replacement, struct text_buffer *buffer,
                           struct span *result);

/* Without the white space at its ends. */
struct span span_trim(struct span text);

static inline struct span span_from(struct span text, size_t offset)
{
    return (struct span){text.data + offset, text.size - offset};
}

static inline bool span_has_at(struct span text, size_t offset, const char *part)
{
    return offset + strlen(part) <= text.size && !memcmp(text.data + offset, part, strlen(part));
}

#endif
