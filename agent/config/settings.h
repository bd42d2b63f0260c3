/* The GRAPHAGENT_ variables. They are read once, when the agent starts. */
#ifndef AGENT_CONFIG_SETTINGS_H
#define AGENT_CONFIG_SETTINGS_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

enum mode {
    MODE_FULL,
    MODE_SAMPLE,
    MODE_GRAPH
};

enum journal {
    JOURNAL_AUTO,
    JOURNAL_WAL,
    JOURNAL_ROLLBACK,
    JOURNAL_NOLOCK
};

struct replay_sampling {
    enum mode mode;
    uint32_t period; /* one replay in this many is traced */
};

/* A path is empty if its variable is unset. */
struct settings {
    char db[PATH_MAX], dot[PATH_MAX], rules[PATH_MAX], list[PATH_MAX], cupti[PATH_MAX];
    struct replay_sampling sampling;
    enum journal journal;
    uint64_t max_nodes, max_size_bytes;
    bool is_paused, dot_every_build, lines, stacks, pc_sampling;

    /* The process's surroundings at that time. */
    char cwd[PATH_MAX];
    char rank[16];
};

extern struct settings settings;

void settings_load(void);

/* Queues a diagnostic for each variable that settings_load() had to ignore. */
void settings_report(void);

/* `path` as seen from the directory in which the agent started. False if it is too long. */
bool settings_resolve(const char *path, char resolved[PATH_MAX]);

#endif
