#include "common/naming/naming.h"

#include "common/naming/cache.h"
#include "common/naming/function_name.h"
#include "common/naming/rules.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_DTYPE_BYTES = 64,
    MAX_INDEX_DIGITS = 18, /* any such number fits an int64_t */
    MAX_PATH_NESTING = 4,  /* parts that are paths again */
};

/* Which rules may still clean a name. */
enum name_state {
    NAME_RAW,
    NAME_STORED,
    NAME_KEPT,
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

struct rule_file naming_built_in_file(void)
{
    return (struct rule_file){naming_built_in_rules, naming_built_in_rules_size,
                              "built-in naming.rules", RULES_BUILT_IN};
}

struct naming *naming_of_files(const struct rule_file *files, size_t count, char *error,
                               size_t error_size)
{
    struct naming *naming = calloc(1, sizeof *naming);
    if (!naming || !(naming->matcher = matcher_new())) {
        snprintf(error, error_size, "%s: out of memory", files[0].origin);
        free(naming);
        return NULL;
    }
    for (size_t i = 0; i < count; i++) {
        if (!rule_set_read(&naming->rules, &files[i], error, error_size)) {
            naming_free(naming);
            return NULL;
        }
    }
    return naming;
}

struct naming *naming_new(const char *rules, size_t size, const char *origin, char *error,
                          size_t error_size)
{
    const struct rule_file files[] = {
        {rules, rules ? size : 0, origin ? origin : "rules", RULES_OF_USER},
        naming_built_in_file(),
    };
    return naming_of_files(files, 2, error, error_size);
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

size_t naming_unmatched_lines(const struct naming *naming, size_t *lines, size_t capacity)
{
    size_t count = 0;
    for (const struct rule *rule = naming->rules.of_user; rule; rule = rule->next_of_user)
        if (!rule->has_matched && count < capacity)
            lines[count++] = rule->line;
    return count;
}

/* Whether `rule` matched. A timeout or a failed allocation is noted, and counts as no match. */
static bool rule_outcome(struct naming *naming, const struct rule *rule, enum match match)
{
    if (match == MATCH_NO_MEMORY)
        naming->out_of_memory = true;
    if (match == MATCH_ABANDONED && rule->role == RULES_OF_USER && naming->abandoned_line == 0)
        naming->abandoned_line = rule->line;
    return match == MATCH_FOUND;
}

static bool rule_matches(struct naming *naming, struct rule *rule, struct span name)
{
    bool matches = rule_outcome(naming, rule, matcher_find(naming->matcher, rule->pattern, name));
    rule->has_matched |= matches;
    return matches;
}

static bool rule_covers(struct naming *naming, const struct rule *rule, struct span domain)
{
    return !rule->domain ||
           rule_outcome(naming, rule, matcher_find(naming->matcher, rule->domain, domain));
}

static struct rule *first_match(struct naming *naming, enum rule_stage stage, struct span name)
{
    struct span path = stage == STAGE_OP ? function_name_split(name).path : name;
    struct rule *rule = naming->rules.stages[stage];
    while (rule && !rule_matches(naming, rule, rule->kind == RULE_FUNCTION ? path : name))
        rule = rule->next;
    return rule;
}

/* The length of a path's first part, which ends at a "/" outside brackets. */
static size_t part_length(struct span path)
{
    size_t length = 0;
    for (size_t depth = 0; length < path.size && (path.data[length] != '/' || depth); length++) {
        char c = path.data[length];
        if (c == '(' || c == '[' || c == '{')
            depth++;
        else if (depth && (c == ')' || c == ']' || c == '}'))
            depth--;
    }
    return length;
}

static bool rule_may_clean(const struct rule *rule, enum name_state state)
{
    if (rule->role == RULES_BUILT_IN)
        return state != NAME_KEPT;
    return rule->role == RULES_OF_USER || state == NAME_RAW || rule->kind == RULE_KEEP ||
           rule->kind == RULE_NEST;
}

/* The result is `name` itself or lies in naming->buffers. `*last` is the ignore, keep or nest rule
 * that ended the cleaning, if one did. */
static struct span range_clean(struct naming *naming, struct span domain, struct span name,
                               enum name_state state, const struct rule **last)
{
    size_t spare = 0;

    for (struct rule *rule = naming->rules.stages[STAGE_CLEAN]; rule; rule = rule->next) {
        if (!rule_may_clean(rule, state) ||
            (rule->kind == RULE_NEST && part_length(name) == name.size) ||
            !rule_covers(naming, rule, domain) || !rule_matches(naming, rule, name))
            continue;
        if (rule->kind != RULE_STRIP && rule->kind != RULE_RENAME) {
            *last = rule;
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

    for (struct rule *rule = naming->rules.stages[STAGE_CLASSIFY]; rule; rule = rule->next) {
        bool gives_kind = !has_kind && rule->kind != RULE_CATEGORY;
        bool gives_category = !meaning.category && rule->results[0];
        if (!(gives_kind || gives_category) || !rule_covers(naming, rule, domain) ||
            !rule_matches(naming, rule, name))
            continue;
        if (gives_category) {
            meaning.category = rule->results[0];
            meaning.user_gave_category = rule->role == RULES_OF_USER;
        }
        if (gives_kind && rule->kind == RULE_LAYER) {
            meaning.layer = index_parse(matcher_group(naming->matcher, 1));
            has_kind = meaning.layer >= 0;
        } else if (gives_kind) {
            meaning.is_brick = rule->kind == RULE_BRICK;
            has_kind = true;
        }
        meaning.user_gave_kind |= gives_kind && has_kind && rule->role == RULES_OF_USER;
    }
    return meaning;
}

/* Applies the rules and caches the result under `raw_key`. NULL if out of memory. */
static const struct range_meaning *range_resolve(struct naming *naming, struct span domain,
                                                 struct span raw_name, enum name_state state,
                                                 struct range_key raw_key)
{
    naming->out_of_memory = false;

    const struct rule *last = NULL;
    struct span name = range_clean(naming, domain, raw_name, state, &last);
    struct range_key key = range_key_make(domain, name);
    const struct range_meaning *known = range_cache_find(&naming->by_clean_name, key);
    struct range_meaning meaning = known ? *known : range_classify(naming, domain, name);

    if (naming->out_of_memory ||
        (!known && !range_cache_add(&naming->by_clean_name, key, name, meaning)))
        return NULL;
    meaning.is_ignored = last && last->kind == RULE_IGNORE;
    meaning.is_path = last && last->kind == RULE_NEST;
    return range_cache_add(&naming->by_raw_name, raw_key, name, meaning);
}

static bool range_find(struct naming *naming, const char *domain, struct span name,
                       enum name_state state, struct range_meaning *meaning)
{
    struct span domain_span = span_of(domain ? domain : "");
    struct range_key key = range_key_make(domain_span, name);
    key.high ^= state;

    const struct range_meaning *known = range_cache_find(&naming->by_raw_name, key);
    if (!known)
        known = range_resolve(naming, domain_span, name, state, key);
    if (known)
        *meaning = *known;
    return known != NULL;
}

bool naming_range(struct naming *naming, const char *domain, const char *raw_name,
                  struct range_meaning *meaning)
{
    return range_find(naming, domain, span_of(raw_name ? raw_name : ""), NAME_RAW, meaning);
}

bool naming_stored_range(struct naming *naming, const char *domain, const char *name, bool is_kept,
                         struct range_meaning *meaning)
{
    return range_find(naming, domain, span_of(name), is_kept ? NAME_KEPT : NAME_STORED, meaning);
}

static bool path_visit(struct naming *naming, const char *domain, const char *path, int nesting,
                       void (*visit)(const struct range_meaning *, void *), void *state)
{
    char *copy = strdup(path); /* as the cache, in which it may lie, can be emptied */
    bool has_memory = copy != NULL;
    for (struct span rest = span_of(copy ? copy : ""); has_memory && rest.size > 0;) {
        struct span part = {rest.data, part_length(rest)};
        size_t taken = part.size + (part.size < rest.size);
        rest = (struct span){rest.data + taken, rest.size - taken};
        if (span_trim(part).size == 0)
            continue;
        struct range_meaning meaning;
        has_memory = range_find(naming, domain, span_trim(part), NAME_RAW, &meaning);
        if (!has_memory || meaning.is_ignored)
            continue;
        if (meaning.is_path && nesting < MAX_PATH_NESTING)
            has_memory = path_visit(naming, domain, meaning.name, nesting + 1, visit, state);
        else if (visit)
            visit(&meaning, state);
    }
    free(copy);
    return has_memory;
}

bool naming_path(struct naming *naming, const char *domain, const char *path,
                 void (*visit)(const struct range_meaning *part, void *state), void *state)
{
    return path_visit(naming, domain, path, 1, visit, state);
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
    meaning->user_gave_op = rule && rule->role == RULES_OF_USER;
    return !naming->out_of_memory;
}
