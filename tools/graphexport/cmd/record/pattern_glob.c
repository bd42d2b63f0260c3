#include "cmd/record/pattern_glob.h"

#include "base/memory.h"
#include "common/path_pattern.h"
#include "common/rank.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void literal_write(FILE *glob_text, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        fprintf(glob_text, "%s%c", strchr("*?[\\", text[i]) ? "\\" : "", text[i]);
}

char *pattern_glob(const char *pattern, int rank_digits)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    const char *rank = rank_from_environment();
    char *text;
    FILE *out = memory_stream_open(&text);
    enum path_token token;
    while ((token = path_pattern_next(&pattern)) != PATH_END && token != PATH_PID) {
        if (token == PATH_LITERAL)
            literal_write(out, pattern - 1, 1);
        else if (token == PATH_HOST)
            literal_write(out, host, strlen(host));
        else if (rank)
            fputs(rank, out);
        else
            for (int i = 0; i < rank_digits; i++)
                fputs("[0-9]", out);
    }
    memory_stream_close(out);
    if (token == PATH_END)
        return text;
    free(text);
    return NULL;
}
