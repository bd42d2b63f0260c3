/* The options that a verb takes: its formats' flags, the shared ones and its own. */
#ifndef GRAPHEXPORT_CMD_OPTIONS_H
#define GRAPHEXPORT_CMD_OPTIONS_H

#include "base/strbuf.h"
#include "cmd/command.h"

#include <stddef.h>

enum {
    MAX_OPTIONS = 32
};

struct option_list {
    const struct command_option *items[MAX_OPTIONS];
    size_t count;
};

/* In the order of the verb's help. */
struct option_list options_of(const struct command *verb);

/* NULL if the verb has no option of this name. */
const struct command_option *option_find(const struct command *verb, const char *name);

struct format_info {
    enum format format;
    const char *extension, *other_extension; /* without the dot; the second may be NULL */
    struct command_option flag;
};

/* Ends with {0}. */
extern const struct format_info format_table[];

const struct format_info *format_info(enum format format);

/* The formats whose files end as `path` does; 0 for none. */
unsigned formats_of_path(const char *path);

/* Such as "text, --json or --csv". */
struct strbuf formats_text(unsigned formats);

#endif
