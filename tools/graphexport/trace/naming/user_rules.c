#include "trace/naming/user_rules.h"

#include "base/memory.h"
#include "common/naming/rule_line.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MAX_WARNINGS = 20,
    MAX_QUOTED_BYTES = 120,
};

static struct {
    const char *path;
    char *text;
    size_t *unmatched_lines; /* in rising order; NULL until a trace has been named */
    size_t unmatched_count;
    size_t abandoned_line;
} rules;

/* Windows' editors and PowerShell write UTF-16 with a byte order mark. NULL if `text` is not that.
 */
static char *utf16_decode(char *text, size_t *size)
{
    if (*size < 2 || (memcmp(text, "\xff\xfe", 2) != 0 && memcmp(text, "\xfe\xff", 2) != 0))
        return NULL;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return NULL;
    size_t left = *size, room = 2 * *size;
    char *decoded = memory_array(room + 1, 1), *end = decoded;
    bool is_whole = iconv(converter, &text, &left, &end, &room) != (size_t)-1;
    iconv_close(converter);
    if (!is_whole) {
        free(decoded);
        return NULL;
    }
    *size = (size_t)(end - decoded);
    return decoded;
}

static bool rules_check(const char *text, size_t size, const char *path, struct error *err)
{
    if (size > RULE_FILE_MAX_BYTES)
        return error_set(err, "it is larger than 1 MiB");
    char cause[sizeof err->message];
    const struct rule_file file = {text, size, basename(path), RULES_OF_USER};
    struct naming *naming = naming_of_files(&file, 1, cause, sizeof cause);
    if (!naming)
        return error_set(err, "%s", cause);
    naming_free(naming);
    return true;
}

char *rules_file_read(const char *path, bool *is_verbatim, struct error *err)
{
    FILE *file = fopen(path, "rbe");
    if (!file) {
        error_set(err, "%s", strerror(errno));
        return NULL;
    }
    char *text = memory_array(RULE_FILE_MAX_BYTES + 2, 1);
    size_t size = fread(text, 1, RULE_FILE_MAX_BYTES + 1, file);
    if (ferror(file))
        error_set(err, "%s", strerror(errno));
    struct stat status;
    *is_verbatim = fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink;
    fclose(file);

    char *decoded = size <= RULE_FILE_MAX_BYTES ? utf16_decode(text, &size) : NULL;
    if (decoded) {
        free(text);
        text = decoded;
        *is_verbatim = false;
    }
    if (!error_is_set(err) && size == 0)
        message_print("warning: %s is empty, so it adds no rules", path);
    if (!error_is_set(err) && rules_check(text, size, path, err))
        return text;
    free(text);
    return NULL;
}

bool user_rules_begin(const char *path, struct error *err)
{
    struct error fault = {0};
    bool is_verbatim;
    rules.path = path;
    rules.text = rules_file_read(path, &is_verbatim, &fault);
    return rules.text || error_set(err, "--rules %s: %s", path, fault.message);
}

struct rule_file user_rules_file(void)
{
    return (struct rule_file){rules.text, rules.text ? strlen(rules.text) : 0, rules.path,
                              RULES_OF_USER};
}

void user_rules_note(const struct naming *naming)
{
    if (!rules.text)
        return;
    size_t capacity = strlen(rules.text);
    size_t *lines = memory_array(capacity, sizeof *lines);
    size_t count = naming_unmatched_lines(naming, lines, capacity);
    if (rules.unmatched_lines) {
        size_t common = 0;
        for (size_t i = 0, old = 0; i < count; i++) {
            while (old < rules.unmatched_count && rules.unmatched_lines[old] < lines[i])
                old++;
            if (old < rules.unmatched_count && rules.unmatched_lines[old] == lines[i])
                lines[common++] = lines[i];
        }
        count = common;
    }
    free(rules.unmatched_lines);
    rules.unmatched_lines = lines;
    rules.unmatched_count = count;
    if (!rules.abandoned_line)
        rules.abandoned_line = naming_abandoned_line(naming);
}

static void unmatched_warn(void)
{
    struct span text = {rules.text, strlen(rules.text)};
    for (size_t line = 1, told = 0; told < rules.unmatched_count && told < MAX_WARNINGS; line++) {
        struct span rule = span_trim(rule_line_take(&text));
        if (line != rules.unmatched_lines[told])
            continue;
        message_print("warning: %s:%zu never matched: %.*s", rules.path, line,
                      (int)(rule.size < MAX_QUOTED_BYTES ? rule.size : MAX_QUOTED_BYTES),
                      rule.data);
        told++;
    }
    if (rules.unmatched_count > MAX_WARNINGS)
        message_print("warning: nor did %zu more rules", rules.unmatched_count - MAX_WARNINGS);
}

void user_rules_end(bool warns)
{
    if (warns && rules.abandoned_line)
        message_print(
            "warning: %s:%zu took too long on some names, and counts as not matching them",
            rules.path, rules.abandoned_line);
    if (warns && rules.unmatched_count)
        unmatched_warn();
    free(rules.text);
    free(rules.unmatched_lines);
    memset(&rules, 0, sizeof rules);
}
