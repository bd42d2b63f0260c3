#include "player/options.h"

#include "format/fatal.h"

#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum value {
    SWITCH,
    COUNT,
    SIGNED,
    PERCENT,
    TEXT,
};

static const struct rule {
    const char *form; /* the name, and what follows it in the usage */
    enum value value;
    size_t offset;
    const char *help;
} rules[] = {
#define AT(member) offsetof(struct options, member)
    {"dump", SWITCH, AT(dump), "print each entry and play nothing"},
    {"explain", SWITCH, AT(explain), "name each query that has no recorded answer"},
    {"pace", SWITCH, AT(pace), "take as long as the recorded run did"},
    {"seed=N", COUNT, AT(seed), "seed the choices of the faults below"},
    {"shuffle", SWITCH, AT(shuffle), "shuffle the records of each delivery"},
    {"late", SWITCH, AT(late), "hold a quarter of each delivery back for the next"},
    {"early", SWITCH, AT(early), "deliver records before their launch's exit callback"},
    {"drop=N", COUNT, AT(drop_count), "lose N records and report them as dropped"},
    {"peer-copies", SWITCH, AT(peer_copies), "take copies within the GPU for copies between GPUs"},
    {"zero-times[=PERCENT]", PERCENT, AT(zero_percent), "give records a start and end of 0"},
    {"reverse-times[=PERCENT]", PERCENT, AT(reverse_percent), "swap records' start and end"},
    {"skew=NS", SIGNED, AT(skew_ns), "shift the GPU's clock, either way"},
    {"no-ranges", SWITCH, AT(no_ranges), "leave out all NVTX calls"},
    {"wrap-ids", SWITCH, AT(wrap_ids), "make correlation ids wrap at the middle launch"},
    {"busy=NAME", TEXT, AT(holder), "refuse the subscription, as NAME holds CUPTI"},
    {"cupti-version=N", COUNT, AT(cupti_version), "report this CUPTI API version"},
    {"fail-query=N", COUNT, AT(fail_query), "fail the Nth driver query, and say so on stderr"},
    {"stop-at=N", COUNT, AT(stop_at), "before entry N, or at the end, print 'stopped' and sleep"},
    {"sleep=MS", COUNT, AT(sleep_ms), "for this long (default: 10 minutes, or 0 with --die)"},
    {"die=HOW", TEXT, AT(death), "then end by exit, _exit, abort, segv, term, int or kill"},
#undef AT
};

enum {
    RULE_COUNT = sizeof rules / sizeof *rules
};

static _Noreturn void show_usage(void)
{
    puts("usage: play [OPTION]... RECORDING\n"
         "Plays a recording into the library that CUDA_INJECTION64_PATH names.\n");
    for (size_t i = 0; i < RULE_COUNT; i++)
        printf("  --%-24s %s\n", rules[i].form, rules[i].help);
    exit(EXIT_SUCCESS);
}

static int64_t parse_number(const struct rule *rule, const char *text)
{
    char *end = NULL;
    errno = 0;
    int64_t number = strtoimax(text, &end, 10);
    if (errno || end == text || *end || (number < 0 && rule->value != SIGNED) ||
        (number > 100 && rule->value == PERCENT))
        fatal("'%s' does not suit --%s", text, rule->form);
    return number;
}

static void apply_rule(struct options *options, const struct rule *rule, const char *value)
{
    void *member = (char *)options + rule->offset;
    if (rule->value != PERCENT && (rule->value == SWITCH) != !value)
        fatal("write that option as --%s", rule->form);
    if (rule->value == TEXT)
        *(const char **)member = value;
    else if (value)
        *(int64_t *)member = parse_number(rule, value);
    else
        *(int64_t *)member = rule->value == PERCENT ? 100 : 1;
}

static void parse_option(struct options *options, const char *word)
{
    if (strcmp(word, "help") == 0)
        show_usage();
    size_t length = strcspn(word, "=");
    for (const struct rule *rule = rules; rule < rules + RULE_COUNT; rule++) {
        if (strcspn(rule->form, "=[") == length && strncmp(rule->form, word, length) == 0) {
            apply_rule(options, rule, word[length] ? word + length + 1 : NULL);
            return;
        }
    }
    fatal("there is no option --%s: see --help", word);
}

struct options options_parse(int argc, char **argv)
{
    struct options options = {.stop_at = -1, .sleep_ms = -1};
    for (int i = 1; i < argc; i++) {
        if (strncmp(argv[i], "--", 2) == 0)
            parse_option(&options, argv[i] + 2);
        else if (options.path)
            fatal("name one recording, not both %s and %s", options.path, argv[i]);
        else
            options.path = argv[i];
    }
    if (!options.path)
        fatal("name a recording: see --help");
    if (options.stop_at < 0 && (options.death || options.sleep_ms >= 0))
        fatal("--sleep and --die need --stop-at");
    return options;
}
