/* The values that the GRAPHAGENT_ variables and the options of `graphexport record` accept. */
#ifndef AGENT_COMMON_SETTING_TYPES_H
#define AGENT_COMMON_SETTING_TYPES_H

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

struct setting_type {
    /* False if `text` is not accepted, in which case `*value` keeps what it held. */
    bool (*parse)(const char *text, void *value);
    const char *accepted; /* completes "it must be ..." */
};

/* Beside each is what its parse() stores. */
extern const struct setting_type setting_path;    /* char[PATH_MAX] */
extern const struct setting_type setting_flag;    /* bool */
extern const struct setting_type setting_count;   /* uint64_t */
extern const struct setting_type setting_size;    /* uint64_t, in bytes */
extern const struct setting_type setting_mode;    /* struct replay_sampling */
extern const struct setting_type setting_journal; /* enum journal */

#endif
