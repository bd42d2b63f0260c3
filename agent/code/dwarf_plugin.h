/* What lib/graphagent/dwarf.so offers: the function, file and line of an address in a host
 * executable or library. One thread at a time may use a struct host_object. */
#ifndef AGENT_CODE_DWARF_PLUGIN_H
#define AGENT_CODE_DWARF_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

#define DWARF_PLUGIN_FILE "graphagent/dwarf.so" /* from the agent's folder */
#define DWARF_PLUGIN_SYMBOL "graphagent_dwarf_plugin_1"

struct host_object;

/* The strings are borrowed until the object is closed. */
struct host_frame {
    const char *symbol;    /* mangled; NULL if unknown */
    const char *directory; /* where a relative `file` starts from, or NULL */
    const char *file;      /* NULL without DWARF */
    uint32_t line;         /* 0 if unknown */
};

struct dwarf_plugin {
    /* NULL if the file is no readable ELF file, or out of memory. */
    struct host_object *(*open)(const char *path);
    void (*close)(struct host_object *object);

    /* Fills `frames` for `address`, which is as in the file, without the load bias: the outermost
     * function first, then those inlined into it. Returns their number, from 1 to `capacity`. */
    size_t (*describe)(struct host_object *object, uint64_t address, struct host_frame *frames,
                       size_t capacity);
};

#endif
