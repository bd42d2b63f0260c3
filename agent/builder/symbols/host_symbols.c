#include "builder/symbols/host_symbols.h"

#include "event/event.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct open_object {
    struct open_object *next;
    struct host_object *object; /* NULL if it cannot be read */
    char path[];
};

struct host_symbols {
    const struct dwarf_plugin *plugin;
    struct open_object *objects;
    char program[PATH_MAX], error[PATH_MAX];
};

struct host_symbols *host_symbols_new(const char *plugin_path)
{
    struct host_symbols *symbols = calloc(1, sizeof *symbols);
    if (!symbols)
        return NULL;
    if (readlink(MAIN_PROGRAM_PATH, symbols->program, PATH_MAX - 1) < 0)
        snprintf(symbols->program, PATH_MAX, "%s", MAIN_PROGRAM_PATH);

    void *library = plugin_path ? dlopen(plugin_path, RTLD_NOW) : NULL;
    symbols->plugin = library ? dlsym(library, DWARF_PLUGIN_SYMBOL) : NULL;
    if (!symbols->plugin) {
        const char *cause = dlerror();
        snprintf(symbols->error, PATH_MAX, "%s", cause ? cause : "no " DWARF_PLUGIN_FILE);
    }
    return symbols;
}

const char *host_symbols_error(const struct host_symbols *symbols)
{
    return symbols->plugin ? NULL : symbols->error;
}

static struct host_object *object_at(struct host_symbols *symbols, const char *path)
{
    for (struct open_object *entry = symbols->objects; entry; entry = entry->next)
        if (strcmp(entry->path, path) == 0)
            return entry->object;
    size_t size = strlen(path) + 1;
    struct open_object *entry = malloc(sizeof *entry + size);
    if (!entry)
        return NULL;
    memcpy(entry->path, path, size);
    entry->object = symbols->plugin->open(path);
    entry->next = symbols->objects;
    symbols->objects = entry;
    return entry->object;
}

size_t host_symbols_describe(struct host_symbols *symbols, const char *path, uint64_t address,
                             struct host_frame *frames, size_t capacity)
{
    struct host_object *object = symbols->plugin ? object_at(symbols, path) : NULL;
    frames[0] = (struct host_frame){0};
    return object ? symbols->plugin->describe(object, address, frames, capacity) : 1;
}

const char *host_symbols_name(const struct host_symbols *symbols, const char *path)
{
    return strcmp(path, MAIN_PROGRAM_PATH) == 0 ? symbols->program : path;
}
