#include "code/cubin.h"

#include "common/text.h"

#include <elf.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    SYMBOL_IS_KERNEL = 0x10,            /* in st_other */
    ABI_WITH_SHIFTED_FLAGS = 8,         /* from here on the architecture is e_flags' second byte */
    SECTION_DEVICE_GLOBAL = 0x70000007, /* before linking, these take no room in the file */
    SECTION_DEVICE_LOCAL = 0x70000009,
    SECTION_DEVICE_SHARED = 0x7000000a,
    SECTION_DEVICE_RESERVED_SHARED = 0x70000015,
};

/* The bank in which ptxas puts a function's literals and jump tables. */
#define LITERALS_PREFIX ".nv.constant2."

static Elf64_Shdr section_header(const struct cubin *cubin, uint32_t index)
{
    Elf64_Shdr header;
    struct cursor entry = cursor_from(cubin->section_headers, (uint64_t)index * sizeof header);
    cursor_read(&entry, &header, sizeof header);
    return header;
}

static struct cursor section_data(const struct cubin *cubin, Elf64_Shdr header)
{
    switch (header.sh_type) {
    case SHT_NULL:
    case SHT_NOBITS:
    case SECTION_DEVICE_GLOBAL:
    case SECTION_DEVICE_LOCAL:
    case SECTION_DEVICE_SHARED:
    case SECTION_DEVICE_RESERVED_SHARED:
        return cursor_new(NULL, 0);
    default:
        return cursor_slice(cubin->file, header.sh_offset, header.sh_size);
    }
}

static Elf64_Sym symbol_entry(const struct cubin *cubin, uint32_t index)
{
    Elf64_Sym symbol;
    struct cursor entry = cursor_from(cubin->symbols, (uint64_t)index * sizeof symbol);
    cursor_read(&entry, &symbol, sizeof symbol);
    return symbol;
}

static bool is_string_table(struct cursor table)
{
    return table.left && table.at[table.left - 1] == '\0';
}

/* The table ends in a NUL, so any offset within it starts a string. */
static const char *string_at(struct cursor table, uint32_t offset)
{
    return offset < table.left ? (const char *)table.at + offset : "";
}

struct cubin_section cubin_section(const struct cubin *cubin, uint32_t index)
{
    Elf64_Shdr header = section_header(cubin, index);
    return (struct cubin_section){
        .name = header.sh_name ? string_at(cubin->section_names, header.sh_name) : "",
        .type = header.sh_type,
        .target = header.sh_info,
        .data = section_data(cubin, header),
    };
}

static uint32_t symbol_section(const struct cubin *cubin, uint32_t index, Elf64_Sym symbol)
{
    if (symbol.st_shndx != SHN_XINDEX)
        return symbol.st_shndx < SHN_LORESERVE ? symbol.st_shndx : 0;
    struct cursor entry = cursor_from(cubin->symbol_sections, (uint64_t)index * sizeof(uint32_t));
    return cursor_u32(&entry);
}

struct cubin_symbol cubin_symbol(const struct cubin *cubin, uint32_t index)
{
    Elf64_Sym symbol = symbol_entry(cubin, index);
    uint32_t section = symbol_section(cubin, index, symbol);
    bool is_function = ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && section;
    return (struct cubin_symbol){
        .name = symbol.st_name ? string_at(cubin->symbol_names, symbol.st_name) : "",
        .section = section,
        .offset = symbol.st_value,
        .is_function = is_function,
        .is_kernel = is_function && (symbol.st_other & SYMBOL_IS_KERNEL),
    };
}

static bool is_cubin_header(const Elf64_Ehdr *header)
{
    return memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
           header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_ident[EI_DATA] == ELFDATA2LSB &&
           header->e_machine == EM_CUDA && header->e_shentsize == sizeof(Elf64_Shdr);
}

static bool read_section_table(struct cubin *cubin, const Elf64_Ehdr *header)
{
    /* Numbers that do not fit the file header are in section 0's. */
    cubin->section_headers = cursor_from(cubin->file, header->e_shoff);
    Elf64_Shdr first = section_header(cubin, 0);
    uint64_t count = header->e_shnum ? header->e_shnum : first.sh_size;
    uint32_t names = header->e_shstrndx == SHN_XINDEX ? first.sh_link : header->e_shstrndx;
    if (count > UINT32_MAX)
        return false;

    cubin->section_count = (uint32_t)count;
    cubin->section_headers = cursor_take(&cubin->section_headers, count * sizeof first);
    cubin->section_names = section_data(cubin, section_header(cubin, names));
    return !cubin->section_headers.failed && is_string_table(cubin->section_names);
}

static bool read_sections(struct cubin *cubin)
{
    for (uint32_t i = 0; i < cubin->section_count; i++) {
        Elf64_Shdr header = section_header(cubin, i);
        struct cursor data = section_data(cubin, header);
        /* Vendor sections of unknown types may take no room either; they are never read. */
        if ((data.failed && header.sh_type < SHT_LOPROC) ||
            header.sh_name >= cubin->section_names.left)
            return false;
        if (header.sh_type == SHT_SYMTAB) {
            cubin->symbols = data;
            cubin->symbol_names = section_data(cubin, section_header(cubin, header.sh_link));
        } else if (header.sh_type == SHT_SYMTAB_SHNDX) {
            cubin->symbol_sections = data;
        }
    }
    return true;
}

static bool read_symbols(struct cubin *cubin)
{
    size_t count = cubin->symbols.left / sizeof(Elf64_Sym);
    if (count > UINT32_MAX || !is_string_table(cubin->symbol_names))
        return false;
    cubin->symbol_count = (uint32_t)count;
    for (uint32_t i = 0; i < cubin->symbol_count; i++) {
        struct cubin_symbol symbol = cubin_symbol(cubin, i);
        if (symbol_entry(cubin, i).st_name >= cubin->symbol_names.left ||
            (symbol.is_function && section_header(cubin, symbol.section).sh_type != SHT_PROGBITS))
            return false;
    }
    return true;
}

enum code_status cubin_open(struct cubin *cubin, const void *bytes, size_t size)
{
    struct cursor input = cursor_new(bytes, size);
    *cubin = (struct cubin){.file = input};
    Elf64_Ehdr header;
    cursor_read(&input, &header, sizeof header);
    uint64_t segments_size = (uint64_t)header.e_phnum * header.e_phentsize;
    if (!is_cubin_header(&header) ||
        cursor_slice(cubin->file, header.e_phoff, segments_size).failed ||
        !read_section_table(cubin, &header) || !read_sections(cubin) || !read_symbols(cubin)) {
        *cubin = (struct cubin){0};
        return CODE_UNREADABLE;
    }
    bool is_shifted = header.e_ident[EI_ABIVERSION] >= ABI_WITH_SHIFTED_FLAGS;
    cubin->architecture = (uint8_t)(is_shifted ? header.e_flags >> 8 : header.e_flags);
    return CODE_OK;
}

uint32_t cubin_find_section(const struct cubin *cubin, const char *name)
{
    for (uint32_t i = 1; i < cubin->section_count; i++)
        if (strcmp(cubin_section(cubin, i).name, name) == 0)
            return i;
    return 0;
}

static struct cursor function_literals(const struct cubin *cubin, uint32_t code_section)
{
    for (uint32_t i = 1; i < cubin->section_count; i++) {
        if (section_header(cubin, i).sh_info != code_section)
            continue;
        struct cubin_section section = cubin_section(cubin, i);
        if (starts_with(section.name, LITERALS_PREFIX))
            return section.data;
    }
    return cursor_new(NULL, 0);
}

static uint64_t hash_more(uint64_t hash, struct cursor bytes)
{
    return bytes.at && bytes.left ? XXH64(bytes.at, bytes.left, hash) : hash;
}

uint64_t cubin_code_hash(const struct cubin *cubin, const struct cubin_symbol *function)
{
    struct cursor code = cubin_section(cubin, function->section).data;
    struct cursor literals = function_literals(cubin, function->section);
    return hash_more(hash_more(0, code), literals);
}
