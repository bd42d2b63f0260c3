#include "config/settings.h"

#include "common/path_pattern.h"
#include "queue/queue.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct settings settings;

/* The program may change its environment, so the text is copied. */
static const char *setting_text(const char *text, void *value)
{
    return (*(char **)value = strdup(text)) ? NULL : "short enough for the memory left";
}

static struct variable {
    const char *name;
    void *value;
    setting_parser *parse;
    const char *requirement; /* NULL unless its text was rejected */
    char rejected[64];
} variables[] = {
    {"GRAPHAGENT_DB", settings.db, setting_path},
    {"GRAPHAGENT_DOT", settings.dot, setting_path},
    {"GRAPHAGENT_RULES", settings.rules, setting_path},
    {"GRAPHAGENT_RULES_TEXT", &settings.rules_text, setting_text},
    {"GRAPHAGENT_LIST", settings.list, setting_path},
    {"GRAPHAGENT_CUPTI", settings.cupti, setting_path},
    {"GRAPHAGENT_MODE", &settings.sampling, setting_mode},
    {"GRAPHAGENT_JOURNAL", &settings.journal, setting_journal},
    {"GRAPHAGENT_MAX_NODES", &settings.max_nodes, setting_count},
    {"GRAPHAGENT_MAX_SIZE", &settings.max_size_bytes, setting_size},
    {"GRAPHAGENT_MAX_ATTACHES", &settings.max_attaches, setting_count},
    {"GRAPHAGENT_STEADY_WINDOWS", &settings.steady_windows, setting_count},
    {"GRAPHAGENT_PAUSED", &settings.is_paused, setting_flag},
    {"GRAPHAGENT_DOT_EVERY_BUILD", &settings.dot_every_build, setting_flag},
    {"GRAPHAGENT_LINES", &settings.lines, setting_flag},
    {"GRAPHAGENT_STACKS", &settings.stacks, setting_flag},
    {"GRAPHAGENT_PC_SAMPLING", &settings.pc_sampling, setting_flag},
    {"GRAPHAGENT_COUNTERS", &settings.counters, setting_flag},
};

enum {
    VARIABLE_COUNT = sizeof variables / sizeof *variables
};

void settings_load(void)
{
    free(settings.rules_text);
    settings = (struct settings){
        .db = "trace.%p.sqlite",
        .sampling = {MODE_FULL, 1},
        .max_nodes = 100000,
        .max_size_bytes = DEFAULT_MAX_SIZE_BYTES,
        .max_attaches = 400,
        .steady_windows = 100,
    };
    for (struct variable *variable = variables; variable < variables + VARIABLE_COUNT; variable++) {
        const char *text = getenv(variable->name);
        variable->requirement = text && *text ? variable->parse(text, variable->value) : NULL;
        if (variable->requirement)
            snprintf(variable->rejected, sizeof variable->rejected, "%s", text);
    }
    if (!getcwd(settings.cwd, sizeof settings.cwd))
        memcpy(settings.cwd, ".", sizeof ".");
    const char *rank = rank_from_environment();
    snprintf(settings.rank, sizeof settings.rank, "%s", rank ? rank : "");
}

bool settings_peek_stacks(void)
{
    const char *text = getenv("GRAPHAGENT_STACKS");
    bool is_on = false;
    return text && !setting_flag(text, &is_on) && is_on;
}

void settings_report(void)
{
    for (struct variable *variable = variables; variable < variables + VARIABLE_COUNT; variable++)
        if (variable->requirement)
            queue_push_diagnostic(DIAGNOSTIC_BAD_SETTING, 1, "%s is \"%s\" but must be %s",
                                  variable->name, variable->rejected, variable->requirement);
}

bool settings_resolve(const char *path, char resolved[PATH_MAX])
{
    int length = *path == '/' ? snprintf(resolved, PATH_MAX, "%s", path)
                              : snprintf(resolved, PATH_MAX, "%s/%s", settings.cwd, path);
    return length < PATH_MAX;
}

bool settings_expand(const char *pattern, char path[PATH_MAX])
{
    char expanded[PATH_MAX];
    return path_pattern_expand(pattern, settings.rank, expanded) &&
           settings_resolve(expanded, path);
}
