#include "cmd/destination.h"

#include "base/memory.h"
#include "base/output.h"
#include "cmd/options.h"
#include "trace/file.h"
#include "trace/liveness.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BINARY_FORMATS = FORMAT_PNG | FORMAT_PDF | FORMAT_CSR
};

/* "out/", "." and "..", whether or not they exist. */
static bool is_spelled_as_folder(const char *path)
{
    const char *name = basename(path);
    return !*name || strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
}

bool path_is_folder(const char *path)
{
    struct stat status;
    return is_spelled_as_folder(path) || (stat(path, &status) == 0 && S_ISDIR(status.st_mode));
}

bool folder_create(const char *folder, struct error *err)
{
    return mkdir(folder, ACCESSPERMS) == 0 || errno == EEXIST ||
           error_set(err, "cannot create the folder %s: %s", folder, strerror(errno));
}

char *path_join(const char *folder, const char *name)
{
    return memory_format("%s%s%s", folder, *basename(folder) ? "/" : "", name);
}

bool path_is_image(const char *path)
{
    return formats_of_path(path) & FORMATS_OF_IMAGE ||
           fnmatch("*.@(bmp|eps|gif|jpeg|jpg|ps|tiff|webp)", path, FNM_EXTMATCH | FNM_CASEFOLD) ==
               0;
}

void trace_name_note(const char *path)
{
    if (formats_of_path(path) || path_is_image(path))
        message_print("note: %s will hold a SQLite trace, whatever its name; `graphexport graph` "
                      "and `export` write other formats from it",
                      path);
}

static unsigned formats_asked_for(const struct arguments *arguments)
{
    unsigned formats = 0;
    for (const struct format_info *info = format_table; info->format; info++)
        if (argument_flag(arguments, info->flag.name))
            formats |= info->format;
    return formats;
}

static bool extension_refuse(const struct command *verb, const char *path, unsigned named,
                             const struct command *const *verbs, struct error *err)
{
    if (verb->formats & FORMAT_DOT && named & FORMATS_OF_IMAGE)
        return error_set(err, "%s cannot write %s: pipe its --dot output into `dot -T%s`",
                         verb->name, path, format_info((enum format)named)->extension);
    const struct command *writer = verb; /* of several, the last is the most general */
    for (; *verbs; verbs++)
        writer = (*verbs)->formats & named ? *verbs : writer;
    return error_set(err, "%s cannot write %s: it writes %s, and `graphexport %s` writes %s",
                     verb->name, path, formats_text(verb->formats).text, writer->name,
                     formats_text(writer->formats & named).text);
}

/* `named` has the formats that the extension of `path` stands for. 0 on failure. */
static unsigned format_choose(const struct arguments *arguments, const char *path, unsigned named,
                              const struct command *const *verbs, struct error *err)
{
    const struct command *verb = arguments->verb;
    unsigned asked = formats_asked_for(arguments);
    unsigned format = asked ? asked : named ? named & verb->formats : verb->default_format;
    bool wants_image = named & FORMATS_OF_IMAGE;
    if (path && !named && path_is_image(path))
        error_set(err, "%s cannot write %s: the only images are those of `graphexport graph`, %s",
                  verb->name, path, formats_text(FORMATS_OF_IMAGE).text);
    else if (asked & (asked - 1))
        error_set(err, "%s writes one format at a time: give either %s", verb->name,
                  formats_text(asked).text);
    else if (named && !(named & verb->formats) && (wants_image || (!asked && named != FORMAT_TEXT)))
        extension_refuse(verb, path, named, verbs, err);
    else if (wants_image && format != named)
        error_set(err, "%s would hold %s output: leave that option out, or rename the file", path,
                  formats_text(format).text);
    else if (!format || format & (format - 1))
        error_set(err, "%s needs a format: give %s", verb->name,
                  formats_text(format ? format : verb->formats).text);
    else
        return format;
    return 0;
}

static bool options_suit(const struct arguments *arguments, enum format format, struct error *err)
{
    for (size_t i = 0; i < arguments->given_count; i++) {
        const struct command_option *option = arguments->given[i].option;
        if (option->formats && !(option->formats & format))
            return error_set(err, "--%s goes with %s, and not with %s", option->name,
                             formats_text(option->formats).text, formats_text(format).text);
    }
    return true;
}

static bool folder_use(struct destination *destination, const struct command *verb,
                       const char *folder, struct error *err)
{
    char *name =
        verb->output_is_prefix
            ? memory_text(verb->name)
            : memory_format("%s.%s", verb->name, format_info(destination->format)->extension);
    destination->path = path_join(folder, name);
    destination->is_prefix = verb->output_is_prefix;
    destination->is_chosen = true;
    free(name);
    return folder_create(folder, err);
}

bool destination_find(struct destination *destination, const struct arguments *arguments,
                      bool ignores_extension, const struct command *const *verbs, struct error *err)
{
    const struct command *verb = arguments->verb;
    const char *path = argument_text(arguments, "output");
    path = path && strcmp(path, "-") != 0 ? path : NULL;
    bool is_folder =
        path && (verb->output_is_prefix ? is_spelled_as_folder(path) : path_is_folder(path));
    unsigned named = path && !is_folder ? formats_of_path(path) : 0;
    named &= ignores_extension ? FORMATS_OF_IMAGE : named;

    *destination = (struct destination){
        .format = (enum format)format_choose(arguments, path, named, verbs, err)};
    if (!destination->format || !options_suit(arguments, destination->format, err))
        return false;
    if (!path && destination->format & BINARY_FORMATS && isatty(STDOUT_FILENO))
        return error_set(err, "%s writes a binary file, not to a terminal; give -o graph.%s",
                         formats_text(destination->format).text,
                         format_info(destination->format)->extension);
    if (!path)
        return true;
    if (is_folder)
        return folder_use(destination, verb, path, err);

    destination->path = memory_text(path);
    destination->is_prefix =
        verb->output_is_prefix && !(named & destination->format) && !path_is_stream(path);
    if (destination->is_prefix && (named || path_is_folder(path)))
        message_print("note: %s only starts the files' names; -o NAME.%s gives one file, and "
                      "-o NAME/ a folder of them",
                      path, format_info(destination->format)->extension);
    else if (named && named != FORMAT_TEXT && !(named & destination->format))
        message_print("note: %s will hold %s output, whatever its name", path,
                      formats_text(destination->format).text);
    return true;
}

bool path_is_same_file(const char *left_path, const char *right_path)
{
    struct stat left, right;
    return stat(left_path, &left) == 0 && stat(right_path, &right) == 0 &&
           left.st_dev == right.st_dev && left.st_ino == right.st_ino;
}

bool trace_replacement_check(const char *path, struct error *err)
{
    if (path_is_sqlite_sidecar(path))
        return error_set(err, "will not write %s: that name belongs to the SQLite file beside it",
                         path);
    struct stat status;
    if (stat(path, &status) != 0)
        return true;
    if (!S_ISREG(status.st_mode))
        return error_set(err, "cannot replace %s: it is not a regular file", path);
    if (status.st_size > 0 && !trace_file_is_ours(path))
        return error_set(
            err, "will not replace %s: it is not a trace; remove it, or give -o another name",
            path);
    return !trace_has_writer(path) ||
           error_set(err,
                     "will not replace %s: it is still being written; stop that program, or "
                     "give -o another name",
                     path);
}

bool trace_output_check(const char *path, bool may_replace, struct error *err)
{
    if (path_is_stream(path) || path_is_folder(path))
        return error_set(err, "cannot write %s: -o must name a regular file", path);
    if (access(path, F_OK) == 0 && !may_replace)
        return error_set(err, "%s exists; --force replaces it", path);
    if (!trace_replacement_check(path, err))
        return false;
    trace_name_note(path);
    return !trace_file_has_log(path) || /* SQLite would apply it to the new file */
           error_set(err,
                     "will not write %s: an earlier trace's -wal or -journal lies beside it; "
                     "remove that first",
                     path);
}
