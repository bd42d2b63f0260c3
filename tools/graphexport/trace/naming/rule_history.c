#include "trace/naming/rule_history.h"

#include "trace/naming/user_rules.h"
#include "trace/query.h"
#include "trace/schema.h"

#include <stdlib.h>

extern const char trace_formats_1_rules[];

static struct rule_file stored_file(const char *text, enum rule_role role)
{
    return (struct rule_file){text, strlen(text), "rule_rows", role};
}

static bool rows_read(struct rule_history *history, size_t *capacity, struct trace *trace,
                      struct error *err)
{
    if (!schema_has_table(trace->db, "rule_rows"))
        return true;
    struct query query = query_begin(trace, "SELECT id, text FROM rule_rows ORDER BY id DESC");
    size_t bytes = 0;
    while (query_next(&query)) {
        const char *text = query_text(&query, 1);
        bytes += text ? strlen(text) + 1 : 1;
        if (!text || bytes > (size_t)trace->size_bytes)
            query_refuse(&query, "its naming rules are damaged");
        else if (query_integer(&query, 0) == 0)
            history->past_built_in = stored_file(arena_text(&trace->arena, text), RULES_BUILT_IN);
        else
            APPEND(history->files, history->file_count, *capacity) =
                stored_file(arena_text(&trace->arena, text), RULES_APPLIED);
    }
    return query_end(&query, err);
}

bool rule_history_read(struct rule_history *history, struct trace *trace, struct error *err)
{
    const struct rule_file user = user_rules_file(), built_in = naming_built_in_file();
    *history = (struct rule_history){.past_built_in = built_in};
    int64_t format;
    if (!query_one_integer(trace, "PRAGMA main.user_version", &format, err))
        return false;
    if (format == 1)
        history->past_built_in = stored_file(trace_formats_1_rules, RULES_BUILT_IN);

    size_t capacity = 0;
    APPEND(history->files, history->file_count, capacity) = user;
    if (!rows_read(history, &capacity, trace, err))
        return false;
    /* A second use of one file would rename a second time. */
    for (size_t i = 1; user.text && i < history->file_count; i++)
        if (strcmp(history->files[i].text, user.text) == 0)
            history->files[0].size = 0;
    APPEND(history->files, history->file_count, capacity) = built_in;
    history->is_current =
        history->files[0].size == 0 && strcmp(history->past_built_in.text, built_in.text) == 0;
    return true;
}

bool rule_history_compile(struct rule_history *history, const struct trace *trace,
                          struct error *err)
{
    char cause[512];
    history->past = naming_of_files(&history->past_built_in, 1, cause, sizeof cause);
    if (history->past)
        history->present =
            naming_of_files(history->files, history->file_count, cause, sizeof cause);
    return history->present || error_set(err, "%s is corrupt: %s", trace->path, cause);
}

void rule_history_free(struct rule_history *history)
{
    naming_free(history->past);
    naming_free(history->present);
    free(history->files);
}
