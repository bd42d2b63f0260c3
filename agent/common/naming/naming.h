/* What names mean: the rules of schema/naming.rules and of the user's file, applied to the names of
 * ranges and kernels. One thread at a time may use a struct naming. */
#ifndef AGENT_COMMON_NAMING_NAMING_H
#define AGENT_COMMON_NAMING_NAMING_H

#include "common/naming/meaning.h"

#include <stddef.h>

struct naming;

/* The user's rules, `size` bytes of text that may be NULL, come before the built-in ones. NULL on
 * failure, with a message in `error` that names `origin`, the line and the cause. */
struct naming *naming_new(const char *rules, size_t size, const char *origin, char *error,
                          size_t error_size);
void naming_free(struct naming *naming);

/* `domain` is NULL for NVTX's default domain. False if out of memory. */
bool naming_range(struct naming *naming, const char *domain, const char *raw_name,
                  struct range_meaning *meaning);

/* `name` is demangled. False if out of memory. */
bool naming_kernel(struct naming *naming, const char *name, struct kernel_meaning *meaning);

/* A pattern that takes too long on a name counts as not matching it. This is the line of the first
 * of the user's rules that did, or 0. */
size_t naming_abandoned_line(const struct naming *naming);

enum {
    NAMING_MAX_SYMBOL_BYTES = 32 << 10,
    /* The demangler recurses. Nested function types took the most: 216 bytes for each letter. */
    NAMING_STACK_BYTES = 512 * NAMING_MAX_SYMBOL_BYTES,
};

/* C++ and both Rust manglings; any other symbol, or a longer one, is copied. The thread needs
 * NAMING_STACK_BYTES of free stack. The caller frees the result, which is NULL only if out of
 * memory. */
char *naming_demangle(const char *symbol);

#endif
