/* The functions and lines of the program's own objects, read through the DWARF plug-in. */
#ifndef AGENT_BUILDER_SYMBOLS_HOST_SYMBOLS_H
#define AGENT_BUILDER_SYMBOLS_HOST_SYMBOLS_H

#include "code/dwarf_plugin.h"

/* Loads the plug-in, and lives until the process ends. NULL if out of memory. */
struct host_symbols *host_symbols_new(const char *plugin_path);

/* Why the plug-in did not load; NULL if it did. */
const char *host_symbols_error(const struct host_symbols *symbols);

/* As dwarf_plugin.describe(), for the object at `path`. What cannot be read gives an empty frame.
 */
size_t host_symbols_describe(struct host_symbols *symbols, const char *path, uint64_t address,
                             struct host_frame *frames, size_t capacity);

/* The real path of the main program for MAIN_PROGRAM_PATH, else `path`. */
const char *host_symbols_name(const struct host_symbols *symbols, const char *path);

#endif
