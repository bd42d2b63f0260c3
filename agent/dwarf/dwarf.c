#include "code/dwarf_plugin.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <gelf.h>
#include <link.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MAX_NESTING = 128
};

struct function_symbol {
    uint64_t start, size;
    const char *name;
};

struct host_object {
    Elf *elf;
    struct function_symbol *symbols; /* by address */
    size_t symbol_count;
    Dwarf *dwarf; /* NULL if the file has none */
    bool is_dwarf_broken;
};

struct search {
    uint64_t address;
    Dwarf_Die unit;
    struct host_frame *frames;
    size_t count, capacity;
    bool is_cut; /* more is inlined than fits */
};

/* libdw's own answer to a failed allocation is to end the process. */
static _Thread_local jmp_buf *recovery;

__attribute__((noreturn)) static void on_out_of_memory(void)
{
    longjmp(*recovery, 1);
}

static void object_close(struct host_object *object)
{
    if (!object)
        return;
    /* An interrupted libdw may hold its locks, so its memory is given up. */
    if (!object->is_dwarf_broken) {
        dwarf_end(object->dwarf);
        elf_end(object->elf);
    }
    free(object->symbols);
    free(object);
}

/* Keeps no descriptor: the program may close those that it does not know. */
static Elf *map_file(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return NULL;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    if (elf && (elf_kind(elf) != ELF_K_ELF || elf_cntl(elf, ELF_C_FDREAD) != 0)) {
        elf_end(elf);
        elf = NULL;
    }
    close(descriptor);
    return elf;
}

/* The full table, or in a stripped file that of the exported symbols. */
static Elf_Scn *find_symbol_table(Elf *elf, GElf_Shdr *table_header)
{
    Elf_Scn *table = NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) &&
            (header.sh_type == SHT_SYMTAB || (header.sh_type == SHT_DYNSYM && !table))) {
            table = section;
            *table_header = header;
        }
    }
    return table;
}

static int compare_symbols(const void *left, const void *right)
{
    const struct function_symbol *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static void read_symbols(struct host_object *object)
{
    GElf_Shdr header = {0};
    Elf_Data *data = elf_getdata(find_symbol_table(object->elf, &header), NULL);
    size_t count = data ? data->d_size / sizeof(ElfW(Sym)) : 0;
    if (!count || !(object->symbols = calloc(count, sizeof *object->symbols)))
        return;
    GElf_Sym symbol;
    for (size_t i = 0; i < count && gelf_getsym(data, (int)i, &symbol); i++)
        if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx && symbol.st_size)
            object->symbols[object->symbol_count++] =
                (struct function_symbol){symbol.st_value, symbol.st_size,
                                         elf_strptr(object->elf, header.sh_link, symbol.st_name)};
    qsort(object->symbols, object->symbol_count, sizeof *object->symbols, compare_symbols);
}

static struct host_object *object_open(const char *path)
{
    struct host_object *object = calloc(1, sizeof *object);
    if (!object || !(object->elf = map_file(path))) {
        free(object);
        return NULL;
    }
    read_symbols(object);
    object->dwarf = dwarf_begin_elf(object->elf, DWARF_C_READ, NULL);
    if (object->dwarf)
        dwarf_new_oom_handler(object->dwarf, on_out_of_memory);
    return object;
}

static int compare_address(const void *key, const void *element)
{
    uint64_t address = *(const uint64_t *)key;
    const struct function_symbol *symbol = element;
    return address < symbol->start ? -1 : address - symbol->start >= symbol->size;
}

/* Only a symbol that covers the address counts: the nearest one would often be another function. */
static const char *symbol_at(const struct host_object *object, uint64_t address)
{
    if (!object->symbol_count)
        return NULL;
    const struct function_symbol *symbol =
        bsearch(&address, object->symbols, object->symbol_count, sizeof *symbol, compare_address);
    return symbol ? symbol->name : NULL;
}

/* Not every compiler writes the index that dwarf_addrdie() needs. */
static bool find_unit(Dwarf *dwarf, uint64_t address, Dwarf_Die *unit)
{
    if (dwarf_addrdie(dwarf, address, unit))
        return true;
    for (Dwarf_CU *next = NULL; dwarf_get_units(dwarf, next, &next, NULL, NULL, unit, NULL) == 0;)
        if (dwarf_haspc(unit, address) == 1)
            return true;
    return false;
}

static const char *text_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static bool number_attribute(Dwarf_Die *die, unsigned name, Dwarf_Word *value)
{
    Dwarf_Attribute attribute;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), value) == 0;
}

static const char *linkage_name(Dwarf_Die *function)
{
    const char *name = text_attribute(function, DW_AT_linkage_name);
    if (!name)
        name = text_attribute(function, DW_AT_MIPS_linkage_name);
    return name ? name : text_attribute(function, DW_AT_name);
}

static void place_frame(struct search *search, const char *file, uint64_t line)
{
    struct host_frame *frame = &search->frames[search->count - 1];
    frame->file = file;
    frame->line = file ? (uint32_t)line : 0;
    if (file && file[0] != '/')
        frame->directory = text_attribute(&search->unit, DW_AT_comp_dir);
}

/* An inlined function's entry says where the frame around it stands. */
static void enter_inlined(struct search *search, Dwarf_Die *function)
{
    Dwarf_Files *files;
    Dwarf_Word file, line;
    if (number_attribute(function, DW_AT_call_file, &file) &&
        number_attribute(function, DW_AT_call_line, &line) &&
        dwarf_getsrcfiles(&search->unit, &files, NULL) == 0)
        place_frame(search, dwarf_filesrc(files, file, NULL, NULL), line);
    search->is_cut = search->count == search->capacity;
    if (!search->is_cut)
        search->frames[search->count++] = (struct host_frame){.symbol = linkage_name(function)};
}

/* Returns whether an entry under `parent` covers the address. Until a function is found, entries
 * that do not cover it are searched too: namespaces, classes and functions may own functions. */
static bool descend(struct search *search, Dwarf_Die *parent, bool in_function, int depth)
{
    Dwarf_Die die;
    if (depth > MAX_NESTING || dwarf_child(parent, &die) != 0)
        return false;
    do {
        if (dwarf_haspc(&die, search->address) != 1) {
            if (!in_function && descend(search, &die, false, depth + 1))
                return true;
            continue;
        }
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram && !search->frames[0].symbol)
            search->frames[0].symbol = linkage_name(&die);
        else if (tag == DW_TAG_inlined_subroutine)
            enter_inlined(search, &die);
        if (!search->is_cut)
            descend(search, &die, true, depth + 1);
        return true;
    } while (dwarf_siblingof(&die, &die) == 0);
    return false;
}

static size_t search_dwarf(Dwarf *dwarf, struct search *search)
{
    if (!find_unit(dwarf, search->address, &search->unit))
        return 1;
    descend(search, &search->unit, false, 0);
    Dwarf_Line *row = search->is_cut ? NULL : dwarf_getsrc_die(&search->unit, search->address);
    int line;
    if (row && dwarf_lineno(row, &line) == 0 && line > 0)
        place_frame(search, dwarf_linesrc(row, NULL, NULL), (uint64_t)line);
    return search->count;
}

static size_t object_describe(struct host_object *object, uint64_t address,
                              struct host_frame *frames, size_t capacity)
{
    frames[0] = (struct host_frame){.symbol = symbol_at(object, address)};
    if (!object->dwarf || object->is_dwarf_broken)
        return 1;
    jmp_buf jump;
    recovery = &jump;
    if (setjmp(jump)) { /* NOLINT(cert-err52-cpp) */
        recovery = NULL;
        object->is_dwarf_broken = true;
        return 1;
    }
    struct search search = {.address = address, .frames = frames, .count = 1, .capacity = capacity};
    size_t count = search_dwarf(object->dwarf, &search);
    recovery = NULL;
    return count;
}

__attribute__((visibility("default")))
const struct dwarf_plugin graphagent_dwarf_plugin_1 = {object_open, object_close, object_describe};
