/* The GRAPHAGENT_ variables. They are read once, when the agent starts in a process. */
#ifndef AGENT_CONFIG_SETTINGS_H
#define AGENT_CONFIG_SETTINGS_H

#include "common/rank.h"
#include "common/setting_types.h"

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

/* A path is empty if its variable is unset. */
struct settings {
    char db[PATH_MAX], dot[PATH_MAX], rules[PATH_MAX], list[PATH_MAX], cupti[PATH_MAX];
    char *rules_text; /* stands in for the file `rules`; NULL if it is unset */
    struct replay_sampling sampling;
    enum journal journal;
    uint64_t max_nodes, max_size_bytes, max_attaches, steady_windows;
    bool is_paused, dot_every_build, lines, stacks, pc_sampling, counters;

    /* The process's surroundings at that time. */
    char cwd[PATH_MAX];
    char rank[RANK_MAX_DIGITS + 1]; /* empty if the process has none */
};

extern struct settings settings;

void settings_load(void);

/* What settings_load() would make of GRAPHAGENT_STACKS. For any thread, at any time. */
bool settings_peek_stacks(void);

/* Queues a diagnostic for each variable that settings_load() had to ignore. */
void settings_report(void);

/* `path` as seen from the directory in which the agent started. False if it is too long. */
bool settings_resolve(const char *path, char resolved[PATH_MAX]);

/* Like settings_resolve(), for a pattern with %p, %h, %r and %%. */
bool settings_expand(const char *pattern, char path[PATH_MAX]);

#endif
