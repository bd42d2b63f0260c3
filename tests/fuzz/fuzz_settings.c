/* link: agent_config */
/* The input is the value of every setting, the pattern of a trace's path, and a name to store. */
#include "common/utf8.h"
#include "common/value.h"
#include "config/settings.h"
#include "fuzz.h"

#include <stdio.h>

static void load_settings(const char *text)
{
    static const char *const names[] = {
        "GRAPHAGENT_DB",           "GRAPHAGENT_MODE",     "GRAPHAGENT_JOURNAL",
        "GRAPHAGENT_MAX_NODES",    "GRAPHAGENT_MAX_SIZE", "GRAPHAGENT_STEADY_WINDOWS",
        "GRAPHAGENT_MAX_ATTACHES", "GRAPHAGENT_PAUSED",   "RANK",
    };
    /* Not setenv(), which keeps every value for good. */
    static char *entries[sizeof names / sizeof *names];
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        char *replaced = entries[i];
        require(asprintf(&entries[i], "%s=%s", names[i], text) >= 0 && putenv(entries[i]) == 0);
        free(replaced);
    }
    settings_load();
    require(settings.sampling.period >= 1 && settings.max_nodes >= 1);
    require(settings.max_size_bytes >= 1 << 20);
    require(settings.is_paused == (value_switch(text) == 1));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char *text = rest_as_text((struct input){bytes, size});
    load_settings(text);

    char path[PATH_MAX];
    require(!settings_expand(text, path) || path[0] == '/');

    char *escaped = malloc(4 * strlen(text) + 1);
    require(escaped != NULL);
    utf8_escape_invalid(escaped, text);
    require(!escaped[utf8_valid_size(escaped)]);
    require(text[utf8_valid_size(text)] || strcmp(escaped, text) == 0);
    free(escaped);
    free(text);
    return 0;
}
