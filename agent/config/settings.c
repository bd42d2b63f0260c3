#include "config/settings.h"

#include "queue/queue.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MIN_SIZE_BYTES (UINT64_C(1) << 20)

struct settings settings;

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

#define PATH_TYPE parse_path, "a path shorter than 4096 bytes"
#define FLAG_TYPE parse_flag, "0 or 1"

static struct variable {
    const char *name;
    void *value;
    bool (*parse)(const char *text, void *value); /* leaves the value alone if it fails */
    const char *accepted;
    char rejected[64];
} variables[] = {
    {"GRAPHAGENT_DB", settings.db, PATH_TYPE},
    {"GRAPHAGENT_DOT", settings.dot, PATH_TYPE},
    {"GRAPHAGENT_RULES", settings.rules, PATH_TYPE},
    {"GRAPHAGENT_LIST", settings.list, PATH_TYPE},
    {"GRAPHAGENT_CUPTI", settings.cupti, PATH_TYPE},
    {"GRAPHAGENT_MODE", &settings.sampling, parse_mode, "full, graph, or sample:N with N from 1"},
    {"GRAPHAGENT_JOURNAL", &settings.journal, parse_journal, "auto, wal, rollback or nolock"},
    {"GRAPHAGENT_MAX_NODES", &settings.max_nodes, parse_count, "a whole number from 1"},
    {"GRAPHAGENT_MAX_SIZE", &settings.max_size_bytes, parse_size,
     "a number of bytes from 1M, with K, M or G if you like"},
    {"GRAPHAGENT_PAUSED", &settings.is_paused, FLAG_TYPE},
    {"GRAPHAGENT_DOT_EVERY_BUILD", &settings.dot_every_build, FLAG_TYPE},
    {"GRAPHAGENT_LINES", &settings.lines, FLAG_TYPE},
    {"GRAPHAGENT_STACKS", &settings.stacks, FLAG_TYPE},
    {"GRAPHAGENT_PC_SAMPLING", &settings.pc_sampling, FLAG_TYPE},
};

enum {
    VARIABLE_COUNT = sizeof variables / sizeof *variables
};

/* torchrun's comes first, as it is the one that counts when torchrun runs under Slurm or MPI. */
static void load_rank(void)
{
    static const char *const names[] = {"RANK",     "OMPI_COMM_WORLD_RANK", "PMIX_RANK",
                                        "PMI_RANK", "MV2_COMM_WORLD_RANK",  "SLURM_PROCID"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *rank = getenv(names[i]);
        size_t digits = rank ? strspn(rank, "0123456789") : 0;
        if (digits && digits < sizeof settings.rank && !rank[digits]) {
            memcpy(settings.rank, rank, digits + 1);
            return;
        }
    }
}

void settings_load(void)
{
    settings = (struct settings){
        .db = "trace.%p.sqlite",
        .sampling = {MODE_FULL, 1},
        .max_nodes = 100000,
        .max_size_bytes = UINT64_C(4) << 30,
    };
    for (struct variable *variable = variables; variable < variables + VARIABLE_COUNT; variable++) {
        const char *text = getenv(variable->name);
        bool is_good = !text || !*text || variable->parse(text, variable->value);
        snprintf(variable->rejected, sizeof variable->rejected, "%s", is_good ? "" : text);
    }
    if (!getcwd(settings.cwd, sizeof settings.cwd))
        memcpy(settings.cwd, ".", sizeof ".");
    load_rank();
}

void settings_report(void)
{
    for (struct variable *variable = variables; variable < variables + VARIABLE_COUNT; variable++)
        if (*variable->rejected)
            queue_push_diagnostic(DIAGNOSTIC_BAD_SETTING, 1, "%s is \"%s\" but must be %s",
                                  variable->name, variable->rejected, variable->accepted);
}

bool settings_resolve(const char *path, char resolved[PATH_MAX])
{
    int length = *path == '/' ? snprintf(resolved, PATH_MAX, "%s", path)
                              : snprintf(resolved, PATH_MAX, "%s/%s", settings.cwd, path);
    return length < PATH_MAX;
}
