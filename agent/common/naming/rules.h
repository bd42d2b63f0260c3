/* The reader of rule files, whose format docs/naming.md describes. */
#ifndef AGENT_COMMON_NAMING_RULES_H
#define AGENT_COMMON_NAMING_RULES_H

#include "common/naming/pattern.h"
#include "common/naming/rule_file.h"

enum rule_kind {
    RULE_IGNORE,
    RULE_KEEP,
    RULE_STRIP,
    RULE_RENAME,
    RULE_NEST,
    RULE_SCOPE,
    RULE_LAYER,
    RULE_BRICK,
    RULE_CATEGORY,
    RULE_OP,
    RULE_FUNCTION,
    RULE_CAST,
    RULE_PROMOTES,
    RULE_DTYPE,
};

/* The questions that rules answer. Each has its own list, in the order of the files. */
enum rule_stage {
    STAGE_CLEAN,    /* ignore, keep, strip, rename, nest */
    STAGE_CLASSIFY, /* scope, layer, brick, category */
    STAGE_OP,       /* op, function, cast */
    STAGE_PROMOTES,
    STAGE_DTYPE,
    STAGE_COUNT,
};

struct rule {
    struct rule *prev, *next; /* in its stage */
    struct rule *prev_of_user, *next_of_user;
    enum rule_kind kind;
    struct pattern *pattern;
    struct pattern *domain; /* NULL if the rule holds in every NVTX domain */
    char *results[2];       /* what follows "=>"; NULL where there is less */
    size_t line;
    enum rule_role role;
    bool has_matched;
};

struct rule_set {
    struct rule *stages[STAGE_COUNT];
    struct rule *of_user; /* in the order of their lines */
};

/* Appends the file's rules. On failure `error` says why, and `set` must still be cleared. */
bool rule_set_read(struct rule_set *set, const struct rule_file *file, char *error,
                   size_t error_size);
void rule_set_clear(struct rule_set *set);

#endif
