#include "export/ptx.h"

#include "analysis/source/listing.h"
#include "base/escape.h"
#include "report/caveats.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void terminal_write(FILE *out, char *ptx)
{
    for (char *line; (line = strsep(&ptx, "\n"));) {
        for (char *tab = line; (tab = strchr(tab, '\t'));)
            *tab = ' ';
        text_write(out, line, TEXT_TERMINAL);
        fputc('\n', out);
    }
}

bool ptx_write(const struct output *output, const struct trace *trace,
               const struct kernel_list *list, struct error *err)
{
    if (list->count != 1)
        return error_set(err,
                         "--ptx needs one kernel, but %zu match: name one by its code hash, which "
                         "`graphexport source %s` lists",
                         list->count, trace->path);
    const struct function *function = list->uses[0].function;
    char *ptx = ptx_load(trace, function, err);
    if (!ptx)
        return error_set(err,
                         "%s holds no PTX of %s: record with --lines a program that loads it as "
                         "PTX, or compiles it with -lineinfo",
                         trace->path, function->short_name);

    caveats_warn(trace);
    if (isatty(fileno(output->file)))
        terminal_write(output->file, ptx);
    else
        fputs(ptx, output->file);
    free(ptx);
    return true;
}
