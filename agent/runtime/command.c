#include "runtime/command.h"

#include <fnmatch.h>
#include <string.h>

char *command_quote(struct oom_guard *oom, const char *arguments, size_t size)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789_-+=.,/:@%";
    char *command = alloc_zeroed(oom, 4 * size + 4), *end = command;
    for (const char *word = arguments; word < arguments + size; word += strlen(word) + 1) {
        const char *quote = *word && !word[strspn(word, plain)] ? "" : "'";
        end = stpcpy(stpcpy(end, word == arguments ? "" : " "), quote);
        for (const char *c = word; *c; c++)
            end = stpcpy(end, *c == '\'' ? "'\\''" : (char[]){*c, '\0'});
        end = stpcpy(end, quote);
    }
    return command;
}

static bool is_interpreter(const char *executable)
{
    static const char *const names[] = {"python*", "pypy*", "julia*", "node",  "ruby*",
                                        "perl*",   "lua*",  "R",      "*bash", "dash"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (fnmatch(names[i], basename(executable), 0) == 0)
            return true;
    return false;
}

const char *command_script(const char *executable, const char *arguments, size_t size)
{
    if (!is_interpreter(executable))
        return NULL;
    const char *end = arguments + size;
    for (const char *word = arguments + strlen(arguments) + 1; word < end;
         word += strlen(word) + 1) {
        if (*word != '-')
            return word;
        if (word[1] == '-')
            continue;
        const char *valued = strpbrk(word, "cmWX"); /* the options that take a value */
        if (!word[1] || (valued && strchr("cm", *valued)))
            return NULL;
        if (valued && !valued[1] && word + strlen(word) + 1 < end)
            word += strlen(word) + 1;
    }
    return NULL;
}
