#include "common/setting_types.h"

#include "common/value.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#define MIN_SIZE_BYTES (UINT64_C(1) << 20)

const char *setting_path(const char *text, void *value)
{
    size_t size = strlen(text) + 1;
    if (size > PATH_MAX)
        return "a path shorter than 4096 bytes";
    memcpy(value, text, size);
    return NULL;
}

const char *setting_flag(const char *text, void *value)
{
    int is_on = value_switch(text);
    if (is_on < 0)
        return "1, true, yes or on; or 0, false, no or off";
    *(bool *)value = is_on;
    return NULL;
}

const char *setting_count(const char *text, void *value)
{
    uint64_t count = 0;
    if (value_count(text, &count) == VALUE_AMBIGUOUS)
        return value_ambiguity;
    if (count == 0)
        return "a whole number from 1";
    *(uint64_t *)value = count;
    return NULL;
}

const char *setting_size(const char *text, void *value)
{
    uint64_t bytes = 0;
    if (value_size(text, &bytes) == VALUE_AMBIGUOUS)
        return value_ambiguity;
    if (bytes < MIN_SIZE_BYTES)
        return "a size from 1M, such as 500M or 1.5GB; with no unit, it counts bytes";
    *(uint64_t *)value = bytes;
    return NULL;
}

const char *setting_mode(const char *text, void *value)
{
    char name[32];
    size_t length = strcspn(text, ":=");
    snprintf(name, sizeof name, "%.*s", (int)length, text);
    int mode = length < sizeof name ? value_choice(name, "full|sample|graph") : -1;

    bool has_period = text[length] != '\0';
    uint64_t period = has_period ? 0 : 1;
    if (has_period && value_count(text + length + 1, &period) == VALUE_AMBIGUOUS)
        return value_ambiguity;
    if (mode < 0 || has_period != (mode == MODE_SAMPLE) || period == 0 || period > UINT32_MAX)
        return "full, graph, or sample:N with N from 1";
    *(struct replay_sampling *)value = (struct replay_sampling){(enum mode)mode, (uint32_t)period};
    return NULL;
}

const char *setting_journal(const char *text, void *value)
{
    int journal = value_choice(text, "auto|wal|rollback|nolock");
    if (journal < 0)
        return "auto, wal, rollback or nolock";
    *(enum journal *)value = (enum journal)journal;
    return NULL;
}
