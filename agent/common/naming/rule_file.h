/* The text of a rules file, and whose it is. */
#ifndef AGENT_COMMON_NAMING_RULE_FILE_H
#define AGENT_COMMON_NAMING_RULE_FILE_H

#include <stddef.h>

enum {
    RULE_FILE_MAX_BYTES = 1 << 20
};

enum rule_role {
    RULES_OF_USER,
    RULES_APPLIED, /* a user's, by which a trace's stored names have been cleaned already */
    RULES_BUILT_IN,
};

struct rule_file {
    const char *text;
    size_t size;
    const char *origin; /* its name in messages */
    enum rule_role role;
};

#endif
