#include "common/naming/naming.h"

#include "common/naming/cache.h"
#include "common/naming/rules.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_DTYPE_BYTES = 64,
    MAX_INDEX_DIGITS = 18, /* any such number fits an int64_t */
};

extern const char naming_built_in_rules[];
extern const size_t naming_built_in_rules_size;

struct naming {
    struct rule_set rules;
    struct matcher *matcher;
    /* A name that is new at every call misses the first cache, but once cleaned hits the second. */
    struct range_cache by_raw_name, by_clean_name;
    struct text_buffer buffers[2];   /* a replacement reads one and writes the other */
    char dtypes[2][MAX_DTYPE_BYTES]; /* those of the last cast, as its name spells them */
    size_t abandoned_line;
    bool out_of_memory; /* during the current call */
};

static struct span span_of(const char *text)
{
    return (struct span){text, strlen(text)};
}

struct naming *naming_new(const char *rules, size_t size, const char *origin, char *error,
                          size_t error_size)
{
    const struct rule_file user = {{rules, rules ? size : 0}, origin ? origin : "rules", false};
    const struct rule_file built_in = {
        {naming_built_in_rules, naming_built_in_rules_size}, "built-in naming.rules", true};

    struct naming *naming = calloc(1, sizeof *naming);
    if (!naming || !(naming->matcher = matcher_new())) {
        snprintf(error, error_size, "%s: out of memory", user.origin);
        free(naming);
        return NULL;
    }
    if (!rule_set_read(&naming->rules, &user, error, error_size) ||
        !rule_set_read(&naming->rules, &built_in, error, error_size)) {
        naming_free(naming);
        return NULL;
    }
    return naming;
}

void naming_free(struct naming *naming)
{
    if (!naming)
        return;
    rule_set_clear(&naming->rules);
    matcher_free(naming->matcher);
    range_cache_clear(&naming->by_raw_name);
    range_cache_clear(&naming->by_clean_name);
    free(naming->buffers[0].data);
    free(naming->buffers[1].data);
    free(naming);
}

size_t naming_abandoned_line(const struct naming *naming)
{
    return naming->abandoned_line;
}

/* Whether `rule` matched. A timeout or a failed allocation is noted, and counts as no match. */
static bool rule_outcome(struct naming *naming, const struct rule *rule, enum match match)
{
    if (match == MATCH_NO_MEMORY)
        naming->out_of_memory = true;
    if (match == MATCH_ABANDONED && !rule->is_built_in && naming->abandoned_line == 0)
        naming->abandoned_line = rule->line;
    return match == MATCH_FOUND;
}

static bool rule_matches(struct naming *naming, const struct rule *rule, struct span name)
{
    return rule_outcome(naming, rule, matcher_find(naming->matcher, rule->pattern, name));
}

static bool rule_covers(struct naming *naming, const struct rule *rule, struct span domain)
{
    return !rule->domain ||
           rule_outcome(naming, rule, matcher_find(naming->matcher, rule->domain, domain));
}

static const struct rule *first_match(struct naming *naming, enum rule_stage stage,
                                      struct span name)
{
    const struct rule *rule = naming->rules.stages[stage];
    while (rule && !rule_matches(naming, rule, name))
        rule = rule->next;
    return rule;
}

/* The result is `name` itself or lies in naming->buffers. */
static struct span range_clean(struct naming *naming, struct span domain, struct span name,
                               bool *is_ignored)
{
    size_t spare = 0;

    for (const struct rule *rule = naming->rules.stages[STAGE_CLEAN]; rule; rule = rule->next) {
        if (!rule_covers(naming, rule, domain) || !rule_matches(naming, rule, name))
            continue;
        if (rule->kind == RULE_IGNORE || rule->kind == RULE_KEEP) {
            *is_ignored = rule->kind == RULE_IGNORE;
            break;
        }
        const char *replacement = rule->kind == RULE_RENAME ? rule->results[0] : "";
        struct span replaced;
        enum match match = matcher_replace(naming->matcher, rule->pattern, name, replacement,
                                           &naming->buffers[spare], &replaced);
        if (rule_outcome(naming, rule, match)) {
            name = span_trim(replaced);
            spare = 1 - spare;
        }
    }
    return span_trim(name).size > 0 ? name : span_of("(unnamed)");
}

/* -1 unless `digits` is a number. */
static int64_t index_parse(struct span digits)
{
    if (digits.size == 0 || digits.size > MAX_INDEX_DIGITS)
        return -1;

    int64_t index = 0;
    for (size_t i = 0; i < digits.size; i++) {
        if (digits.data[i] < '0' || digits.data[i] > '9')
            return -1;
        index = index * 10 + (digits.data[i] - '0');
    }
    return index;
}

/* The first rule that gives a kind decides the kind, and likewise for the category. */
static struct range_meaning range_classify(struct naming *naming, struct span domain,
                                           struct span name)
{
    struct range_meaning meaning = {.layer = -1};
    bool has_kind = false;

    for (const struct rule *rule = naming->rules.stages[STAGE_CLASSIFY]; rule; rule = rule->next) {
        bool gives_kind = !has_kind && rule->kind != RULE_CATEGORY;
        bool gives_category = !meaning.category && rule->results[0];
        if (!(gives_kind || gives_category) || !rule_covers(naming, rule, domain) ||
            !rule_matches(naming, rule, name))
            continue;
        if (gives_category)
            meaning.category = rule->results[0];
        if (gives_kind && rule->kind == RULE_LAYER) {
            meaning.layer = index_parse(matcher_group(naming->matcher, 1));
            has_kind = meaning.layer >= 0;
        } else if (gives_kind) {
            meaning.is_brick = rule->kind == RULE_BRICK;
            has_kind = true;
        }
    }
    return meaning;
}

/* Applies the rules and caches the result under `raw_key`. NULL if out of memory. */
static const struct range_meaning *range_resolve(struct naming *naming, struct span domain,
                                                 struct span raw_name, struct range_key raw_key)
{
    naming->out_of_memory = false;

    bool is_ignored = false;
    struct span name = range_clean(naming, domain, raw_name, &is_ignored);
    struct range_key key = range_key_make(domain, name);
    const struct range_meaning *known = range_cache_find(&naming->by_clean_name, key);
    struct range_meaning meaning = known ? *known : range_classify(naming, domain, name);

    if (naming->out_of_memory ||
        (!known && !range_cache_add(&naming->by_clean_name, key, name, meaning)))
        return NULL;
    meaning.is_ignored = is_ignored;
    return range_cache_add(&naming->by_raw_name, raw_key, name, meaning);
}

bool naming_range(struct naming *naming, const char *domain, const char *raw_name,
                  struct range_meaning *meaning)
{
    struct span domain_span = span_of(domain ? domain : "");
    struct span name = span_of(raw_name ? raw_name : "");
    struct range_key key = range_key_make(domain_span, name);

    const struct range_meaning *known = range_cache_find(&naming->by_raw_name, key);
    if (!known)
        known = range_resolve(naming, domain_span, name, key);
    if (known)
        *meaning = *known;
    return known != NULL;
}

/* One result of the cast rule that has just matched: "?", a group or a literal. */
static struct span cast_operand(const struct naming *naming, const char *result)
{
    if (result[0] == '$')
        return span_trim(matcher_group(naming->matcher, (unsigned)(result[1] - '0')));
    return span_of(strcmp(result, "?") == 0 ? "" : result);
}

/* A dtype that no rule knows keeps its own spelling, in `copy`. */
static const char *dtype_normalize(struct naming *naming, struct span spelling,
                                   char copy[MAX_DTYPE_BYTES])
{
    if (spelling.size == 0 || spelling.size >= MAX_DTYPE_BYTES)
        return NULL;

    const struct rule *rule = first_match(naming, STAGE_DTYPE, spelling);
    if (rule)
        return rule->results[0];
    memcpy(copy, spelling.data, spelling.size);
    copy[spelling.size] = '\0';
    return copy;
}

static struct kernel_meaning cast_meaning(struct naming *naming, const struct rule *rule)
{
    struct span from = cast_operand(naming, rule->results[0]);
    struct span to = cast_operand(naming, rule->results[1]);
    const char *src = dtype_normalize(naming, from, naming->dtypes[0]);
    const char *dst = dtype_normalize(naming, to, naming->dtypes[1]);

    if (src && dst && strcmp(src, dst) == 0)
        return (struct kernel_meaning){.op = "Copy"};
    return (struct kernel_meaning){.op = "AsType", .src_dtype = src, .dst_dtype = dst};
}

bool naming_kernel(struct naming *naming, const char *name, struct kernel_meaning *meaning)
{
    naming->out_of_memory = false;

    struct span subject = span_of(name);
    const struct rule *rule = first_match(naming, STAGE_OP, subject);
    if (rule && rule->kind == RULE_CAST) {
        *meaning = cast_meaning(naming, rule);
    } else {
        *meaning = (struct kernel_meaning){
            .op = rule ? rule->results[0] : NULL,
            .category = rule ? rule->results[1] : NULL,
            .promotes = first_match(naming, STAGE_PROMOTES, subject) != NULL,
        };
    }
    return !naming->out_of_memory;
}
