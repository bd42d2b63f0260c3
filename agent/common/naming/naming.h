/* What names mean: the rules of schema/naming.rules and of the user's file, applied to the names of
 * ranges and kernels. One thread at a time may use a struct naming. */
#ifndef AGENT_COMMON_NAMING_NAMING_H
#define AGENT_COMMON_NAMING_NAMING_H

#include "common/naming/meaning.h"
#include "common/naming/rule_file.h"

#include <stddef.h>

struct naming;

/* The user's rules, `size` bytes of text that may be NULL, come before the built-in ones. NULL on
 * failure, with a message in `error` that names `origin`, the line and the cause. */
struct naming *naming_new(const char *rules, size_t size, const char *origin, char *error,
                          size_t error_size);

/* Likewise from these files alone, of which the earlier come first. */
struct naming *naming_of_files(const struct rule_file *files, size_t count, char *error,
                               size_t error_size);

/* schema/naming.rules. Its text ends in a NUL. */
struct rule_file naming_built_in_file(void);

void naming_free(struct naming *naming);

/* `domain` is NULL for NVTX's default domain. False if out of memory. */
bool naming_range(struct naming *naming, const char *domain, const char *raw_name,
                  struct range_meaning *meaning);

/* Likewise for a name that a trace has stored. RULES_APPLIED do not clean it again, and with
 * `is_kept`, nor do the built-in rules. */
bool naming_stored_range(struct naming *naming, const char *domain, const char *name, bool is_kept,
                         struct range_meaning *meaning);

/* Cuts a name with `is_path` at each "/" outside brackets, and visits the meanings of the parts
 * that are not ignored, outermost first. `visit` may be NULL. False if out of memory. */
bool naming_path(struct naming *naming, const char *domain, const char *path,
                 void (*visit)(const struct range_meaning *part, void *state), void *state);

/* `name` is demangled. False if out of memory. */
bool naming_kernel(struct naming *naming, const char *name, struct kernel_meaning *meaning);

/* A pattern that takes too long on a name counts as not matching it. This is the line of the first
 * of the user's rules that did, or 0. */
size_t naming_abandoned_line(const struct naming *naming);

/* Writes the lines of the user's rules that have matched no name so far, in rising order, and
 * returns how many it wrote. */
size_t naming_unmatched_lines(const struct naming *naming, size_t *lines, size_t capacity);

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
