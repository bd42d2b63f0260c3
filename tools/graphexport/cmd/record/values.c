#include "cmd/record/values.h"

#include "base/memory.h"
#include "common/naming/naming.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MIN_SIZE_BYTES = 1 << 20,
    MAX_RULES_BYTES = 1 << 20
};

static char *verdict(bool is_good, const char *text, const char *accepted, struct error *fault)
{
    if (is_good)
        return memory_text(text);
    error_set(fault, "it must be %s", accepted);
    return NULL;
}

/* The rest of `text` after a positive number; NULL if it starts with none. */
static const char *positive_parse(const char *text, uint64_t *number)
{
    if (!isdigit((unsigned char)*text))
        return NULL;
    char *rest;
    errno = 0;
    *number = strtoull(text, &rest, 10);
    return errno || *number == 0 ? NULL : rest;
}

static bool is_count(const char *text, uint64_t max)
{
    uint64_t count;
    const char *rest = positive_parse(text, &count);
    return rest && !*rest && count <= max;
}

char *value_check_flag(const char *text, struct error *fault)
{
    return verdict(!strcmp(text, "0") || !strcmp(text, "1"), text, "0 or 1", fault);
}

char *value_check_count(const char *text, struct error *fault)
{
    return verdict(is_count(text, UINT64_MAX), text, "a whole number from 1", fault);
}

char *value_check_mode(const char *text, struct error *fault)
{
    static const char sample[] = "sample:";
    bool is_sample =
        !strncmp(text, sample, strlen(sample)) && is_count(text + strlen(sample), UINT32_MAX);
    return verdict(is_sample || !strcmp(text, "full") || !strcmp(text, "graph"), text,
                   "full, graph, or sample:N with N from 1", fault);
}

char *value_check_journal(const char *text, struct error *fault)
{
    bool is_good = !strcmp(text, "auto") || !strcmp(text, "wal") || !strcmp(text, "rollback") ||
                   !strcmp(text, "nolock");
    return verdict(is_good, text, "auto, wal, rollback or nolock", fault);
}

static bool is_size(const char *text)
{
    static const char units[] = "KMG";
    uint64_t bytes;
    const char *rest = positive_parse(text, &bytes);
    if (!rest || !*rest)
        return rest && bytes >= MIN_SIZE_BYTES;
    const char *unit = strchr(units, toupper((unsigned char)*rest));
    return unit && !rest[1] &&
           !__builtin_mul_overflow(bytes, UINT64_C(1) << (10 * (unit - units + 1)), &bytes) &&
           bytes >= MIN_SIZE_BYTES;
}

char *value_check_size(const char *text, struct error *fault)
{
    return verdict(is_size(text), text, "a number of bytes from 1M, with K, M or G if you like",
                   fault);
}

static char *existing_file_resolve(const char *text, struct error *fault)
{
    struct stat status;
    char *path = realpath(text, NULL);
    if (!path || access(path, R_OK) != 0 || stat(path, &status) != 0)
        error_set(fault, "%s", strerror(errno));
    else if (!S_ISREG(status.st_mode))
        error_set(fault, "it is not a regular file");
    else
        return path;
    free(path);
    return NULL;
}

/* A bare name that is no file here is left for the loader to search. */
char *value_check_library(const char *text, struct error *fault)
{
    if (!strchr(text, '/') && access(text, F_OK) != 0)
        return memory_text(text);
    return existing_file_resolve(text, fault);
}

static bool rules_parse(const char *path, struct error *fault)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return error_set(fault, "%s", strerror(errno));
    char *rules = memory_array(MAX_RULES_BYTES + 1, 1);
    size_t size = fread(rules, 1, MAX_RULES_BYTES + 1, file);
    fclose(file);

    char cause[sizeof fault->message] = "it is larger than 1 MiB";
    struct naming *naming = size <= MAX_RULES_BYTES
                                ? naming_new(rules, size, basename(path), cause, sizeof cause)
                                : NULL;
    if (naming)
        naming_free(naming);
    else
        error_set(fault, "%s", cause);
    free(rules);
    return !error_is_set(fault);
}

char *value_check_rules(const char *text, struct error *fault)
{
    char *path = existing_file_resolve(text, fault);
    if (path && rules_parse(path, fault))
        return path;
    free(path);
    return NULL;
}

bool is_placeholder(const char *text)
{
    return text[0] == '%' && text[1] && strchr("phr", text[1]);
}

/* The folder of a pattern, with %% read as %. NULL if it holds a placeholder, and so differs from
 * process to process. The caller frees it. */
static char *pattern_folder(const char *pattern)
{
    const char *slash = strrchr(pattern, '/');
    if (!slash)
        return memory_text(".");
    char *folder = memory_array(strlen(pattern) + 1, 1);
    char *end = folder;
    for (const char *cursor = pattern; cursor <= slash; cursor++) {
        if (is_placeholder(cursor)) {
            free(folder);
            return NULL;
        }
        *end++ = *cursor;
        cursor += cursor[0] == '%' && cursor[1] == '%';
    }
    return folder;
}

/* Doubles each % of the working folder, lest it be taken for a placeholder. */
static char *pattern_resolve(const char *pattern, struct error *fault)
{
    char folder[PATH_MAX];
    if (*pattern == '/')
        return memory_text(pattern);
    if (!getcwd(folder, sizeof folder)) {
        error_set(fault, "the working folder is unknown: %s", strerror(errno));
        return NULL;
    }
    char escaped[2 * PATH_MAX] = "";
    char *end = escaped;
    for (const char *cursor = folder; *cursor; cursor++) {
        *end++ = *cursor;
        if (*cursor == '%')
            *end++ = '%';
    }
    return memory_format("%s%s%s", escaped, strcmp(folder, "/") ? "/" : "", pattern);
}

char *value_check_prefix(const char *text, struct error *fault)
{
    char *folder = pattern_folder(text);
    if (folder && access(folder, W_OK | X_OK) != 0)
        error_set(fault, "cannot write in its folder: %s", strerror(errno));
    else if (text[strlen(text) - 1] == '/')
        error_set(fault, "it is a folder; name a file in it");
    free(folder);
    return error_is_set(fault) ? NULL : pattern_resolve(text, fault);
}

char *value_check_trace(const char *text, struct error *fault)
{
    struct stat status;
    if (stat(text, &status) != 0 || !S_ISDIR(status.st_mode))
        return value_check_prefix(text, fault);
    error_set(fault, "it is a folder; name a file in it");
    return NULL;
}
