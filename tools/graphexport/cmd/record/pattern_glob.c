#include "cmd/record/pattern_glob.h"

#include "base/memory.h"
#include "cmd/record/values.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_RANK_DIGITS = 15 /* the agent passes over a longer value */
};

/* In the agent's order. NULL if this process is no rank. */
static const char *own_rank(void)
{
    static const char *const variables[] = {"RANK",     "OMPI_COMM_WORLD_RANK", "PMIX_RANK",
                                            "PMI_RANK", "MV2_COMM_WORLD_RANK",  "SLURM_PROCID"};
    for (size_t i = 0; i < ARRAY_COUNT(variables); i++) {
        const char *rank = getenv(variables[i]);
        size_t digits = rank ? strspn(rank, "0123456789") : 0;
        if (digits > 0 && digits <= MAX_RANK_DIGITS && rank[digits] == '\0')
            return rank;
    }
    return NULL;
}

static void literal_write(FILE *glob_text, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        fprintf(glob_text, "%s%c", strchr("*?[\\", text[i]) ? "\\" : "", text[i]);
}

char *pattern_glob(const char *pattern, int rank_digits)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    const char *rank = own_rank();
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        memory_exhausted();

    for (; *pattern && strncmp(pattern, "%p", 2) != 0; pattern++) {
        if (!is_placeholder(pattern)) {
            literal_write(out, pattern, 1);
            pattern += strncmp(pattern, "%%", 2) == 0;
        } else if (*++pattern == 'h') {
            literal_write(out, host, strlen(host));
        } else if (rank) {
            fputs(rank, out);
        } else {
            for (int i = 0; i < rank_digits; i++)
                fputs("[0-9]", out);
        }
    }
    if (fclose(out) != 0)
        memory_exhausted();
    if (!*pattern)
        return text;
    free(text);
    return NULL;
}
