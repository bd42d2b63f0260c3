#include "code/ptx.h"

#include "common/text.h"

#include <elf.h>
#include <lz4.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

/* A fatbin's layout is not documented. This is what nvcc writes. */
#define FATBIN_MAGIC "\x50\xed\x55\xba"
#define WRAPPER_MAGIC "\xb1\x43\x62\x46"

struct fatbin_header {
    char magic[4];
    uint16_t version, header_size;
    uint64_t entries_size;
};

struct fatbin_entry {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t padded_size;
    uint32_t packed_size, options_offset;
    uint16_t minor_version, major_version;
    uint32_t architecture;
    uint32_t name_offset, name_size;
    uint64_t flags, reserved;
    uint64_t unpacked_size;
};

struct fatbin_wrapper {
    char magic[4];
    uint32_t version;
    const void *fatbin;
};

enum {
    ENTRY_PTX = 1,
    FLAG_LZ4 = 0x2000,
    FLAG_ZSTD = 0x8000,
    FLAG_ONE_ARCHITECTURE = 0x100000, /* as in compute_90a */
    MAX_PTX_BYTES = 256 << 20,
};

#define CUBIN_PTX_PREFIX ".nv_debug_ptx_txt"

struct cursor ptx_image_bytes(const void *image)
{
    if (image && starts_with(image, WRAPPER_MAGIC)) {
        struct fatbin_wrapper wrapper;
        memcpy(&wrapper, image, sizeof wrapper);
        image = wrapper.fatbin;
    }
    if (!image || starts_with(image, ELFMAG))
        return cursor_new(NULL, 0);
    if (!starts_with(image, FATBIN_MAGIC))
        return cursor_new(image, strlen(image));
    struct fatbin_header header;
    memcpy(&header, image, sizeof header);
    return cursor_new(image, header.header_size + header.entries_size);
}

/* Higher is better; 0 if the driver would not take the entry. */
static uint64_t entry_rank(const struct fatbin_entry *entry, unsigned architecture)
{
    bool is_specific = entry->flags & FLAG_ONE_ARCHITECTURE;
    if (entry->kind != ENTRY_PTX || entry->architecture > architecture ||
        (is_specific && entry->architecture != architecture))
        return 0;
    return 2 * (uint64_t)entry->architecture + is_specific;
}

static struct packed_ptx entry_ptx(const struct fatbin_entry *entry, struct cursor payload)
{
    if (!(entry->flags & (FLAG_LZ4 | FLAG_ZSTD)))
        return (struct packed_ptx){PTX_PLAIN, payload, payload.left};
    return (struct packed_ptx){entry->flags & FLAG_ZSTD ? PTX_ZSTD : PTX_LZ4,
                               cursor_take(&payload, entry->packed_size), entry->unpacked_size};
}

static enum code_status find_in_fatbin(struct cursor fatbin, unsigned architecture,
                                       struct packed_ptx *found)
{
    struct fatbin_header header;
    cursor_read(&(struct cursor){fatbin.at, fatbin.left, false}, &header, sizeof header);
    struct cursor entries = cursor_slice(fatbin, header.header_size, header.entries_size);
    if (entries.failed || header.header_size < sizeof header)
        return CODE_UNREADABLE;

    uint64_t best_rank = 0;
    bool is_tied = false;
    while (entries.left) {
        struct fatbin_entry entry;
        struct cursor fields = entries;
        cursor_read(&fields, &entry, sizeof entry);
        cursor_take(&entries, entry.header_size);
        struct cursor payload = cursor_take(&entries, entry.padded_size);
        if (entries.failed || entry.header_size < sizeof entry)
            return CODE_UNREADABLE;
        uint64_t rank = entry_rank(&entry, architecture);
        if (!rank || rank < best_rank)
            continue;
        is_tied = rank == best_rank;
        best_rank = rank;
        *found = entry_ptx(&entry, payload);
    }
    if (!best_rank || is_tied)
        return CODE_ABSENT;
    return found->bytes.failed ? CODE_UNREADABLE : CODE_OK;
}

static bool begins_with(struct cursor image, const char *magic)
{
    return image.left >= strlen(magic) && starts_with((const char *)image.at, magic);
}

enum code_status ptx_find(struct cursor image, unsigned architecture, struct packed_ptx *found)
{
    static const char directive[] = ".version";

    if (begins_with(image, FATBIN_MAGIC))
        return find_in_fatbin(image, architecture, found);
    if (!image.left || begins_with(image, ELFMAG) ||
        !memmem(image.at, image.left, directive, strlen(directive)))
        return CODE_ABSENT;
    *found = (struct packed_ptx){PTX_PLAIN, image, image.left};
    return CODE_OK;
}

static bool unpack_into(char *text, size_t size, const struct packed_ptx *packed)
{
    struct cursor bytes = packed->bytes;
    switch (packed->packing) {
    case PTX_LZ4:
        return LZ4_decompress_safe((const char *)bytes.at, text, (int)bytes.left, (int)size) ==
               (int)size;
    case PTX_ZSTD:
        return ZSTD_decompress(text, size, bytes.at, bytes.left) == size;
    case PTX_PLAIN:
        cursor_read(&bytes, text, size);
        return !bytes.failed;
    }
    return false;
}

enum code_status ptx_unpack(const struct packed_ptx *packed, char **text)
{
    *text = NULL;
    if (!packed->bytes.left || packed->bytes.left > MAX_PTX_BYTES ||
        packed->unpacked_size > MAX_PTX_BYTES)
        return CODE_UNREADABLE;
    char *unpacked = malloc(packed->unpacked_size + 1);
    if (!unpacked)
        return CODE_NO_MEMORY;
    if (!unpack_into(unpacked, packed->unpacked_size, packed)) {
        free(unpacked);
        return CODE_UNREADABLE;
    }
    unpacked[packed->unpacked_size] = '\0';
    *text = unpacked;
    return CODE_OK;
}

static bool defines_kernel(struct cursor lines, const char *kernel)
{
    static const char directive[] = ".entry ";
    size_t length = strlen(kernel);

    while (lines.left) {
        const char *name = strstr(cursor_string(&lines), directive);
        if (!name)
            continue;
        name += strlen(directive);
        /* strchr() also finds the NUL that ends the line. */
        if (strncmp(name, kernel, length) == 0 && strchr("( \t", name[length]))
            return true;
    }
    return false;
}

/* A linked cubin has one such section for each input, with a NUL at the end of each line. */
enum code_status ptx_from_cubin(const struct cubin *cubin, const char *kernel, char **text)
{
    *text = NULL;
    for (uint32_t i = 1; i < cubin->section_count; i++) {
        struct cubin_section section = cubin_section(cubin, i);
        if (!starts_with(section.name, CUBIN_PTX_PREFIX) || !defines_kernel(section.data, kernel))
            continue;
        struct packed_ptx lines = {PTX_PLAIN, section.data, section.data.left};
        enum code_status status = ptx_unpack(&lines, text);
        for (size_t at = 0; status == CODE_OK && at < section.data.left; at++)
            if ((*text)[at] == '\0')
                (*text)[at] = '\n';
        return status;
    }
    return CODE_ABSENT;
}

uint64_t ptx_hash(const char *text)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3;
    return hash;
}
