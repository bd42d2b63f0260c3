#include "common/path_pattern.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum path_token path_pattern_next(const char **cursor)
{
    const char *at = *cursor;
    if (!*at)
        return PATH_END;
    if (*at != '%' || !at[1] || !strchr("phr%", at[1])) {
        *cursor += 1;
        return PATH_LITERAL;
    }
    *cursor += 2;
    return at[1] == 'p'   ? PATH_PID
           : at[1] == 'h' ? PATH_HOST
           : at[1] == 'r' ? PATH_RANK
                          : PATH_LITERAL;
}

bool path_pattern_expand(const char *pattern, const char *rank, char path[PATH_MAX])
{
    char host[HOST_NAME_MAX + 1] = "", pid[16], literal[2] = "";
    gethostname(host, sizeof host - 1);
    snprintf(pid, sizeof pid, "%d", getpid());
    const char *values[] = {[PATH_LITERAL] = literal,
                            [PATH_PID] = pid,
                            [PATH_HOST] = host,
                            [PATH_RANK] = *rank ? rank : "0"};

    size_t length = 0;
    *path = '\0';
    for (enum path_token token; length < PATH_MAX && (token = path_pattern_next(&pattern));) {
        *literal = pattern[-1];
        length += (size_t)snprintf(path + length, PATH_MAX - length, "%s", values[token]);
    }
    return length < PATH_MAX;
}
