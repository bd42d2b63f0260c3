/* What the naming rules say about a name. */
#ifndef AGENT_COMMON_NAMING_MEANING_H
#define AGENT_COMMON_NAMING_MEANING_H

#include "common/node_kind.h"

#include <stdbool.h>
#include <stdint.h>

/* `name` is borrowed until the next call of naming_range(), `category` until naming_free(). */
struct range_meaning {
    const char *name;     /* without per-call noise; never empty */
    const char *category; /* NULL if no rule gives one */
    int64_t layer;        /* the index if the name is a layer's, else -1 */
    bool is_brick;        /* the name is a known brick's */
    bool is_ignored;      /* the range makes no scope: its work belongs to the enclosing one */
    bool is_path;         /* a `nest` rule has made the name a path: see naming_path() */
    bool user_gave_kind, user_gave_category; /* by a rule of RULES_OF_USER */
};

/* Inside a layer, any scope is a brick. */
static inline enum node_kind range_kind(const struct range_meaning *meaning, bool is_in_layer)
{
    if (meaning->layer >= 0)
        return NODE_LAYER;
    return meaning->is_brick || is_in_layer ? NODE_BRICK : NODE_SCOPE;
}

/* The category that a scope does not inherit; NULL if there is none. */
static inline const char *range_own_category(const struct range_meaning *meaning,
                                             enum node_kind kind, bool inherits_category)
{
    return meaning->category || inherits_category || kind != NODE_BRICK ? meaning->category
                                                                        : "Other";
}

/* The strings are borrowed until the next call of naming_kernel(); NULL if unknown. */
struct kernel_meaning {
    const char *op;
    const char *src_dtype, *dst_dtype;
    const char *category; /* overrides the scope's, as Communication does for a collective */
    bool promotes;        /* casts implicitly while doing other work */
    bool user_gave_op;    /* by a rule of RULES_OF_USER */
};

#endif
