#include "common/setting_types.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define MIN_SIZE_BYTES (UINT64_C(1) << 20)

/* The rest of `text` after a positive number, or NULL. */
static const char *parse_positive(const char *text, uint64_t *number)
{
    if (!isdigit((unsigned char)*text))
        return NULL;
    char *rest;
    errno = 0;
    *number = strtoull(text, &rest, 10);
    return errno || !*number ? NULL : rest;
}

static bool parse_path(const char *text, void *value)
{
    size_t size = strlen(text) + 1;
    return size <= PATH_MAX && memcpy(value, text, size);
}

static bool parse_flag(const char *text, void *value)
{
    if (strcmp(text, "0") != 0 && strcmp(text, "1") != 0)
        return false;
    *(bool *)value = *text == '1';
    return true;
}

static bool parse_count(const char *text, void *value)
{
    uint64_t count;
    const char *rest = parse_positive(text, &count);
    if (!rest || *rest)
        return false;
    *(uint64_t *)value = count;
    return true;
}

static bool parse_size(const char *text, void *value)
{
    static const char units[] = "KMG";
    uint64_t bytes;
    const char *rest = parse_positive(text, &bytes);
    if (!rest)
        return false;
    if (*rest) {
        const char *unit = strchr(units, toupper((unsigned char)*rest));
        if (!unit || rest[1] ||
            __builtin_mul_overflow(bytes, UINT64_C(1) << (10 * (unit - units + 1)), &bytes))
            return false;
    }
    if (bytes < MIN_SIZE_BYTES)
        return false;
    *(uint64_t *)value = bytes;
    return true;
}

static bool parse_mode(const char *text, void *value)
{
    static const char sample[] = "sample:";
    struct replay_sampling *sampling = value;
    uint64_t period;
    if (strcmp(text, "full") == 0)
        *sampling = (struct replay_sampling){MODE_FULL, 1};
    else if (strcmp(text, "graph") == 0)
        *sampling = (struct replay_sampling){MODE_GRAPH, 1};
    else if (strncmp(text, sample, strlen(sample)) == 0 &&
             parse_count(text + strlen(sample), &period) && period <= UINT32_MAX)
        *sampling = (struct replay_sampling){MODE_SAMPLE, (uint32_t)period};
    else
        return false;
    return true;
}

static bool parse_journal(const char *text, void *value)
{
    static const char *const names[] = {"auto", "wal", "rollback", "nolock"};
    for (enum journal journal = JOURNAL_AUTO; journal <= JOURNAL_NOLOCK; journal++) {
        if (strcmp(text, names[journal]) == 0) {
            *(enum journal *)value = journal;
            return true;
        }
    }
    return false;
}

const struct setting_type setting_path = {parse_path, "a path shorter than 4096 bytes"};
const struct setting_type setting_flag = {parse_flag, "0 or 1"};
const struct setting_type setting_count = {parse_count, "a whole number from 1"};
const struct setting_type setting_size = {parse_size,
                                          "a number of bytes from 1M, with K, M or G if you like"};
const struct setting_type setting_mode = {parse_mode, "full, graph, or sample:N with N from 1"};
const struct setting_type setting_journal = {parse_journal, "auto, wal, rollback or nolock"};
