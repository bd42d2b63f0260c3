/* A path in which %p stands for the pid, %h for the host, %r for the rank and %% for a percent
 * sign. Any other % is literal. */
#ifndef AGENT_COMMON_PATH_PATTERN_H
#define AGENT_COMMON_PATH_PATTERN_H

#include <limits.h>
#include <stdbool.h>

enum path_token {
    PATH_END,
    PATH_LITERAL,
    PATH_PID,
    PATH_HOST,
    PATH_RANK
};

/* Reads one token and moves `*cursor` past it. The character of a PATH_LITERAL is `(*cursor)[-1]`.
 */
enum path_token path_pattern_next(const char **cursor);

/* Expands `pattern` for this process. `rank` is empty for rank 0. False if the path is too long. */
bool path_pattern_expand(const char *pattern, const char *rank, char path[PATH_MAX]);

#endif
