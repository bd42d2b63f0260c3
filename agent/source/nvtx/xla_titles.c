#include "source/nvtx/xla_titles.h"

#include "common/text.h"
#include "queue/ranges.h"

#include <errno.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct title {
    struct title *older;
    const char *completed; /* interned; NULL if no instruction gave a longer path */
    char text[];
};

static _Atomic(struct title *) newest_title; /* keeps all of them reachable */
static _Thread_local struct title *awaiting_instruction;

/* What follows `prefix`, or NULL if `text` starts otherwise. */
static const char *after(const char *text, const char *prefix)
{
    return starts_with(text, prefix) ? text + strlen(prefix) : NULL;
}

static bool is_title(const char *text)
{
    return after(text, "Thunk:#") != NULL;
}

static struct title *title_new(const char *text)
{
    size_t size = strlen(text) + 1;
    struct title *title = calloc(1, sizeof *title + size);
    if (!title)
        return NULL;
    memcpy(title->text, text, size);
    title->older = atomic_exchange(&newest_title, title);
    return title;
}

static bool is_instruction_of(const char *instruction, const char *hlo_op)
{
    size_t length = strcspn(hlo_op, ",#");
    return strncmp(instruction, hlo_op, length) == 0 && after(instruction + length, " = ");
}

/* A parameter's op_name is no path, and one with escapes would be cut. */
static bool is_path(const char *op_name, size_t length)
{
    return length <= MAX_NAME_BYTES && op_name[length] == '"' && memmem(op_name, length, ")/", 2);
}

static void title_complete(struct title *title, const char *instruction)
{
    const char *hlo_op = text_after(title->text, "hlo_op=");
    if (!hlo_op || !is_instruction_of(instruction, hlo_op))
        return;
    const char *path = text_after(instruction, "op_name=\"");
    size_t length = path ? strcspn(path, "\"\\") : 0;
    char *text;
    if (path && is_path(path, length) &&
        asprintf(&text, "Thunk:#name=%.*s,hlo_op=%s", (int)length, path, hlo_op) >= 0) {
        title->completed = string_intern(text);
        free(text);
    }
}

const char *xla_string_register(const char *text)
{
    int host_errno = errno;
    if (awaiting_instruction)
        title_complete(awaiting_instruction, text);
    awaiting_instruction = is_title(text) ? title_new(text) : NULL;
    errno = host_errno;
    if (!is_title(text))
        return string_intern(text);
    return awaiting_instruction ? awaiting_instruction->text : NULL;
}

const char *xla_title_of(const char *registered)
{
    if (!registered || !is_title(registered))
        return registered;
    const struct title *title = (const void *)(registered - offsetof(struct title, text));
    return title->completed ? title->completed : registered;
}
