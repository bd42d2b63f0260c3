#include "export/npz/npz.h"

#include "base/json.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "arrays are written as they lie");

#define SUFFIX ".npy"

enum {
    NPY_HEADER_BYTES = 128,
    NPY_MAGIC_BYTES = 10,
    ZIP_MEMBER = 0x04034b50,
    ZIP_DIRECTORY_ENTRY = 0x02014b50,
    ZIP_DIRECTORY_END = 0x06054b50,
    ZIP_VERSION = 20,
    ZIP_DATE = 1 << 5 | 1, /* 1980-01-01, so that equal traces give equal files */
    ELLIPSIS = 0x2026,
};

struct npz_member {
    const char *name;
    uint64_t offset_bytes, size_bytes, crc;
};

static void bytes_write(struct npz *npz, const void *bytes, size_t count)
{
    npz->written_bytes += fwrite(bytes, 1, count, npz->out);
}

static void field_write(struct npz *npz, uint64_t value, size_t size_bytes)
{
    bytes_write(npz, &value, size_bytes);
}

/* The fields that a member's own header and its entry in the directory share. */
static void member_describe(struct npz *npz, const struct npz_member *member)
{
    field_write(npz, ZIP_VERSION, 2);
    field_write(npz, 0, 6); /* flags, method and time */
    field_write(npz, ZIP_DATE, 2);
    field_write(npz, member->crc, 4);
    field_write(npz, member->size_bytes, 4);
    field_write(npz, member->size_bytes, 4);
    field_write(npz, strlen(member->name) + strlen(SUFFIX), 2);
    field_write(npz, 0, 2); /* no extra field */
}

static void name_write(struct npz *npz, const struct npz_member *member)
{
    bytes_write(npz, member->name, strlen(member->name));
    bytes_write(npz, SUFFIX, strlen(SUFFIX));
}

/* `description` is the part of the header that gives the type and the shape. Frees it. */
static void array_add(struct npz *npz, const char *name, char *description, const void *data,
                      size_t size_bytes)
{
    char header[NPY_HEADER_BYTES + 1] = "\x93NUMPY\x01";
    header[NPY_MAGIC_BYTES - 2] = NPY_HEADER_BYTES - NPY_MAGIC_BYTES;
    char *dictionary = memory_format("{%s, 'fortran_order': False}", description);
    snprintf(header + NPY_MAGIC_BYTES, sizeof header - NPY_MAGIC_BYTES, "%-*s\n",
             NPY_HEADER_BYTES - NPY_MAGIC_BYTES - 1, dictionary);
    free(dictionary);
    free(description);

    struct npz_member member = {
        .name = name,
        .offset_bytes = npz->written_bytes,
        .size_bytes = NPY_HEADER_BYTES + size_bytes,
        .crc = crc32_z(crc32_z(0, (const Bytef *)header, NPY_HEADER_BYTES), data, size_bytes),
    };
    field_write(npz, ZIP_MEMBER, 4);
    member_describe(npz, &member);
    name_write(npz, &member);
    bytes_write(npz, header, NPY_HEADER_BYTES);
    bytes_write(npz, data, size_bytes);
    APPEND(npz->members, npz->member_count, npz->member_capacity) = member;
}

void npz_add_integers(struct npz *npz, const char *name, const int64_t *values, size_t count)
{
    array_add(npz, name, memory_format("'descr': '<i8', 'shape': (%zu,)", count), values,
              count * sizeof *values);
}

void npz_add_reals(struct npz *npz, const char *name, const double *values, size_t count)
{
    array_add(npz, name, memory_format("'descr': '<f8', 'shape': (%zu,)", count), values,
              count * sizeof *values);
}

void npz_add_word(struct npz *npz, const char *name, const char *word)
{
    array_add(npz, name, memory_format("'descr': '|S%zu', 'shape': ()", strlen(word)), word,
              strlen(word));
}

/* Writes at most `width` code points. */
static void text_widen(uint32_t *codes, size_t width, const char *text)
{
    char *valid = text_valid_utf8(text);
    const unsigned char *byte = (const unsigned char *)valid;
    for (size_t i = 0; i < width && *byte; i++) {
        codes[i] = *byte & (*byte < 0x80 ? 0x7fU : *byte < 0xe0 ? 0x1fU : *byte < 0xf0 ? 0xfU : 7U);
        while ((*++byte & 0xc0) == 0x80)
            codes[i] = codes[i] << 6 | (*byte & 0x3fU);
    }
    if (*byte)
        codes[width - 1] = ELLIPSIS;
    free(valid);
}

void npz_add_texts(struct npz *npz, const char *name, const char *const *texts, size_t count)
{
    size_t width = 1;
    for (size_t i = 0; i < count; i++) {
        size_t length = strnlen(texts[i], NPZ_MAX_TEXT_LENGTH);
        width = length > width ? length : width;
    }
    uint32_t *codes = memory_array(count, width * sizeof *codes);
    for (size_t i = 0; i < count; i++)
        text_widen(&codes[i * width], width, texts[i]);
    array_add(npz, name, memory_format("'descr': '<U%zu', 'shape': (%zu,)", width, count), codes,
              count * width * sizeof *codes);
    free(codes);
}

bool npz_end(struct npz *npz, struct error *err)
{
    uint64_t directory_offset = npz->written_bytes;
    for (size_t i = 0; i < npz->member_count; i++) {
        field_write(npz, ZIP_DIRECTORY_ENTRY, 4);
        field_write(npz, ZIP_VERSION, 2);
        member_describe(npz, &npz->members[i]);
        field_write(npz, 0, 6); /* comment, disk and internal attributes */
        field_write(npz, 0, 4); /* external attributes */
        field_write(npz, npz->members[i].offset_bytes, 4);
        name_write(npz, &npz->members[i]);
    }
    uint64_t directory_bytes = npz->written_bytes - directory_offset;
    field_write(npz, ZIP_DIRECTORY_END, 4);
    field_write(npz, 0, 4); /* disks */
    field_write(npz, npz->member_count, 2);
    field_write(npz, npz->member_count, 2);
    field_write(npz, directory_bytes, 4);
    field_write(npz, directory_offset, 4);
    field_write(npz, 0, 2); /* no comment */
    free(npz->members);
    npz->members = NULL;
    return npz->written_bytes < UINT32_MAX ||
           error_set(err, "the .npz would pass 4 GiB; select less with --graph or --scope");
}
