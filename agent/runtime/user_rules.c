#include "runtime/user_rules.h"

#include "base/file.h"
#include "common/naming/naming.h"
#include "config/settings.h"

#include <errno.h>
#include <stdio.h>

enum {
    MAX_RULES_BYTES = 1 << 20,
    ERROR_BYTES = 900
};

static bool has_reported_slow_rule;

static void report(struct model *model, const char *error)
{
    char *subject = alloc_printf(model->oom, "GRAPHAGENT_RULES: %s", error);
    model_diagnose(model, DIAGNOSTIC_BAD_SETTING, 1, subject);
    free(subject);
}

static struct naming *load_users(struct model *model)
{
    char path[PATH_MAX], error[ERROR_BYTES];
    size_t size;
    errno = ENAMETOOLONG;
    char *text =
        settings_resolve(settings.rules, path) ? file_read(path, MAX_RULES_BYTES, &size) : NULL;
    if (!text && errno == ENOMEM)
        alloc_fail(model->oom);
    struct naming *naming = NULL;
    if (text)
        naming = naming_new(text, size, settings.rules, error, sizeof error);
    else
        snprintf(error, sizeof error, "cannot read %.800s: %s", settings.rules,
                 strerrordesc_np(errno));
    free(text);
    if (!naming)
        report(model, error);
    return naming;
}

struct naming *user_rules_load(struct model *model)
{
    char error[ERROR_BYTES];
    has_reported_slow_rule = false;
    struct naming *naming = *settings.rules ? load_users(model) : NULL;
    if (!naming && !(naming = naming_new(NULL, 0, "", error, sizeof error)))
        alloc_fail(model->oom);
    return naming;
}

void user_rules_check(struct model *model, const struct naming *naming)
{
    size_t line = naming_abandoned_line(naming);
    if (!line || has_reported_slow_rule)
        return;
    has_reported_slow_rule = true;
    char error[ERROR_BYTES];
    snprintf(error, sizeof error, "the pattern of %.800s:%zu took too long on some names",
             settings.rules, line);
    report(model, error);
}
