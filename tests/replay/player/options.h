/* The player's command line. The usage text in options.c says what each option does. */
#ifndef TESTS_REPLAY_PLAYER_OPTIONS_H
#define TESTS_REPLAY_PLAYER_OPTIONS_H

#include <stdint.h>

/* A switch is 0 or 1. What was not given is 0 or NULL, but for `stop_at` and `sleep_ms`: -1. */
struct options {
    const char *path;
    int64_t dump, explain, pace;
    int64_t seed, shuffle, late, early, drop_count, peer_copies;
    int64_t zero_percent, reverse_percent, skew_ns, wrap_ids, no_ranges;
    int64_t cupti_version, fail_query;
    const char *holder;
    int64_t stop_at, sleep_ms;
    const char *death;
};

/* Ends the process after --help or a mistake. */
struct options options_parse(int argc, char **argv);

#endif
