/* What the naming rules say about a name. */
#ifndef AGENT_COMMON_NAMING_MEANING_H
#define AGENT_COMMON_NAMING_MEANING_H

#include <stdbool.h>
#include <stdint.h>

/* `name` is borrowed until the next call of naming_range(), `category` until naming_free(). */
struct range_meaning {
    const char *name;     /* without per-call noise; never empty */
    const char *category; /* NULL if no rule gives one */
    int64_t layer;        /* the index if the name is a layer's, else -1 */
    bool is_brick;        /* the name is a known brick's */
    bool is_ignored;      /* the range makes no scope: its work belongs to the enclosing one */
};

/* The strings are borrowed until the next call of naming_kernel(); NULL if unknown. */
struct kernel_meaning {
    const char *op;
    const char *src_dtype, *dst_dtype;
    const char *category; /* overrides the scope's, as Communication does for a collective */
    bool promotes;        /* casts implicitly while doing other work */
};

#endif
