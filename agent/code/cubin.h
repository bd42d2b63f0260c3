/* A cubin: the ELF file that holds a module's machine code. The reader borrows the bytes, allocates
 * nothing, and trusts no field. */
#ifndef AGENT_CODE_CUBIN_H
#define AGENT_CODE_CUBIN_H

#include "code/cursor.h"
#include "code/status.h"

struct cubin {
    struct cursor file;
    struct cursor section_headers, section_names;
    struct cursor symbols, symbol_names;
    struct cursor symbol_sections; /* for symbols whose section's index needs over 16 bits */
    uint32_t section_count, symbol_count;
    unsigned architecture; /* 90 for sm_90 */
};

struct cubin_section {
    const char *name;
    uint32_t type;
    uint32_t target; /* the section that it relocates or belongs to */
    struct cursor data;
};

struct cubin_symbol {
    const char *name;
    uint32_t section; /* 0 if it has none */
    uint64_t offset;  /* in that section */
    bool is_function; /* and defined here */
    bool is_kernel;
};

/* Checks every section header and symbol, so the accessors below cannot fail. */
enum code_status cubin_open(struct cubin *cubin, const void *bytes, size_t size);

/* An index out of range gives a nameless, empty result. */
struct cubin_section cubin_section(const struct cubin *cubin, uint32_t index);
struct cubin_symbol cubin_symbol(const struct cubin *cubin, uint32_t index);

/* 0 if there is no such section. */
uint32_t cubin_find_section(const struct cubin *cubin, const char *name);

/* A hash of a function's own code and literal constants. Its name, its neighbours, line tables
 * and the device functions that it calls in other sections do not enter. */
uint64_t cubin_code_hash(const struct cubin *cubin, const struct cubin_symbol *function);

#endif
