#include "code/line_table.h"

#include "code/line_program.h"

#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

/* Marks a sequence of the line program as describing our section. */
struct relocation {
    const unsigned char *field;
    uint64_t addend;
};

struct frame_key {
    uint64_t unit, file, line, name_offset;
    int64_t caller;
};

struct known_frame {
    struct frame_key key;
    uint32_t index;
    struct known_frame *older; /* all of them, for release */
    UT_hash_handle hh;
};

struct reader {
    struct line_table *table;
    uint64_t code_size;
    struct relocation *relocations;
    size_t relocation_count;
    struct known_frame *frames_by_key, *newest_frame;

    struct line_program program;
    uint64_t unit;
    struct cursor names;     /* .debug_str */
    uint64_t unit_names;     /* where this unit's names start */
    uint64_t names_end;      /* of the last name that any row has used */
    bool has_inferred_names; /* a name of ours depends on `names_end` being right */

    uint32_t *row_frames; /* of the sequence so far */
    size_t row_count;
    uint64_t row_offset; /* of its last row */
};

/* Makes room for one more element in an array whose capacity is the next power of two. */
static bool make_room(void *array_pointer, size_t count, size_t element_size)
{
    if (count & (count - 1))
        return true;
    void *array;
    memcpy(&array, array_pointer, sizeof array);
    array = reallocarray(array, count ? 2 * count : 1, element_size);
    if (array)
        memcpy(array_pointer, &array, sizeof array);
    return array;
}

static enum code_status collect_relocations(struct reader *reader, const struct cubin *cubin,
                                            struct cubin_section entries, uint32_t code_section)
{
    struct cursor lines = cubin_section(cubin, entries.target).data;
    while (entries.data.left) {
        struct cursor field = cursor_slice(lines, cursor_u64(&entries.data), sizeof(uint64_t));
        uint32_t symbol_index = (uint32_t)ELF64_R_SYM(cursor_u64(&entries.data));
        uint64_t addend = entries.type == SHT_RELA ? cursor_u64(&entries.data) : 0;
        struct cubin_symbol symbol = cubin_symbol(cubin, symbol_index);
        if (entries.data.failed)
            return CODE_UNREADABLE;
        if (symbol.section != code_section)
            continue;
        if (field.failed)
            return CODE_UNREADABLE;
        if (!make_room(&reader->relocations, reader->relocation_count, sizeof(struct relocation)))
            return CODE_NO_MEMORY;

        struct relocation relocation = {field.at, symbol.offset + addend};
        if (entries.type == SHT_RELA)
            relocation.addend -= cursor_u64(&field); /* it replaces what the field holds */
        reader->relocations[reader->relocation_count++] = relocation;
    }
    return CODE_OK;
}

static const struct relocation *find_relocation(const struct reader *reader,
                                                const unsigned char *field)
{
    for (size_t i = 0; i < reader->relocation_count; i++)
        if (reader->relocations[i].field == field)
            return &reader->relocations[i];
    return NULL;
}

static enum code_status intern_file(struct reader *reader, uint64_t number, uint32_t *index)
{
    struct line_table *table = reader->table;
    struct line_file file;
    if (!line_program_file(&reader->program, number, &file))
        return CODE_UNREADABLE;
    const char *directory = file.name[0] == '/' ? "" : file.directory;
    bool needs_slash = *directory && directory[strlen(directory) - 1] != '/';
    char *path;
    if (asprintf(&path, "%s%s%s", directory, needs_slash ? "/" : "", file.name) < 0)
        return CODE_NO_MEMORY;

    for (*index = 0; *index < table->file_count; ++*index) {
        if (strcmp(table->files[*index].path, path) == 0) {
            free(path);
            return CODE_OK;
        }
    }
    if (!make_room(&table->files, table->file_count, sizeof *table->files)) {
        free(path);
        return CODE_NO_MEMORY;
    }
    table->files[table->file_count++] = (struct source_file){path, file.size_bytes};
    return CODE_OK;
}

/* "" if the row names no function. */
static const char *inlined_name(const struct reader *reader, uint64_t name_offset)
{
    struct cursor name = cursor_from(cursor_from(reader->names, reader->unit_names), name_offset);
    return cursor_string(&name);
}

static enum code_status add_frame(struct reader *reader, const struct frame_key *key)
{
    struct line_table *table = reader->table;
    struct source_frame frame = {.line = (uint32_t)key->line, .caller = (int32_t)key->caller};
    enum code_status status = intern_file(reader, key->file, &frame.file);
    if (status != CODE_OK)
        return status;
    if (!make_room(&table->frames, table->frame_count, sizeof frame))
        return CODE_NO_MEMORY;
    const char *name = key->caller < 0 ? "" : inlined_name(reader, key->name_offset);
    if (*name && !(frame.function = strdup(name)))
        return CODE_NO_MEMORY;
    reader->has_inferred_names |= reader->unit_names != reader->program.names_offset;
    table->frames[table->frame_count++] = frame;
    return CODE_OK;
}

static enum code_status intern_frame(struct reader *reader, const struct line_row *row,
                                     uint32_t *index)
{
    if (row->caller > reader->row_count || row->line > UINT32_MAX)
        return CODE_UNREADABLE;
    struct frame_key key;
    memset(&key, 0, sizeof key);
    key.unit = reader->unit;
    key.file = row->file;
    key.line = row->line;
    key.name_offset = row->caller ? row->name_offset : 0;
    key.caller = row->caller ? (int64_t)reader->row_frames[row->caller - 1] : -1;

    struct known_frame *known;
    HASH_FIND(hh, reader->frames_by_key, &key, sizeof key, known);
    if (known) {
        *index = known->index;
        return CODE_OK;
    }
    *index = (uint32_t)reader->table->frame_count;
    if (!(known = malloc(sizeof *known)))
        return CODE_NO_MEMORY;
    *known = (struct known_frame){.key = key, .index = *index, .older = reader->newest_frame};
    reader->newest_frame = known;
    HASH_ADD(hh, reader->frames_by_key, key, sizeof key, known);
    return known->hh.tbl ? add_frame(reader, &key) : CODE_NO_MEMORY;
}

/* The last row holds up to `end`. Of several rows at one offset, the last is the innermost. */
static enum code_status close_range(struct reader *reader, uint64_t end)
{
    struct line_table *table = reader->table;
    struct code_range range = {(uint32_t)reader->row_offset, (uint32_t)end,
                               reader->row_frames[reader->row_count - 1]};
    if (end < reader->row_offset)
        return CODE_UNREADABLE;
    if (range.start == range.end || !table->frames[range.frame].line)
        return CODE_OK;
    if (table->range_count) {
        struct code_range *last = &table->ranges[table->range_count - 1];
        if (last->end == range.start && last->frame == range.frame) {
            last->end = range.end;
            return CODE_OK;
        }
    }
    if (!make_room(&table->ranges, table->range_count, sizeof range))
        return CODE_NO_MEMORY;
    table->ranges[table->range_count++] = range;
    return CODE_OK;
}

static enum code_status add_row(struct reader *reader, const struct line_row *row, uint64_t offset)
{
    if (offset > reader->code_size)
        return CODE_UNREADABLE;
    enum code_status status = reader->row_count ? close_range(reader, offset) : CODE_OK;
    if (status != CODE_OK || row->ends_sequence)
        return status;
    uint32_t frame;
    if ((status = intern_frame(reader, row, &frame)) != CODE_OK)
        return status;
    if (!make_room(&reader->row_frames, reader->row_count, sizeof frame))
        return CODE_NO_MEMORY;
    if (offset == 0 && reader->row_count == 0)
        reader->table->definition = frame;
    reader->row_frames[reader->row_count++] = frame;
    reader->row_offset = offset;
    return CODE_OK;
}

static void note_name(struct reader *reader, uint64_t name_offset)
{
    uint64_t start = reader->unit_names + name_offset;
    if (start >= reader->names_end)
        reader->names_end = start + strlen(inlined_name(reader, name_offset)) + 1;
}

/* nvlink joins its inputs' .debug_str but leaves each unit's start there at 0. A unit's names then
 * begin where those of the units before it end. */
static enum code_status read_unit(struct reader *reader)
{
    uint32_t declared = reader->program.names_offset;
    reader->unit_names = declared ? declared : reader->names_end;
    struct line_row row;
    while (line_program_next(&reader->program, &row)) {
        if (row.caller)
            note_name(reader, row.name_offset);
        const struct relocation *relocation = find_relocation(reader, row.address_field);
        enum code_status status =
            relocation ? add_row(reader, &row, row.address + relocation->addend) : CODE_OK;
        if (status != CODE_OK)
            return status;
        if (row.ends_sequence)
            reader->row_count = 0;
    }
    return reader->program.code.failed ? CODE_UNREADABLE : CODE_OK;
}

static void forget_names(struct line_table *table)
{
    for (size_t i = 0; i < table->frame_count; i++) {
        free(table->frames[i].function);
        table->frames[i].function = NULL;
    }
}

static enum code_status read_units(struct reader *reader, struct cursor lines)
{
    for (; lines.left; reader->unit++) {
        if (!line_program_open(&reader->program, &lines))
            return CODE_UNREADABLE;
        enum code_status status = read_unit(reader);
        if (status != CODE_OK)
            return status;
    }
    if (reader->has_inferred_names && reader->names_end != reader->names.left)
        forget_names(reader->table);
    return CODE_OK;
}

static int compare_ranges(const void *left, const void *right)
{
    const struct code_range *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static enum code_status order_ranges(struct line_table *table)
{
    if (!table->range_count)
        return CODE_ABSENT;
    qsort(table->ranges, table->range_count, sizeof *table->ranges, compare_ranges);
    for (size_t i = 1; i < table->range_count; i++)
        if (table->ranges[i].start < table->ranges[i - 1].end)
            return CODE_UNREADABLE;
    return CODE_OK;
}

static enum code_status read_table(struct reader *reader, const struct cubin *cubin,
                                   uint32_t code_section)
{
    uint32_t lines = cubin_find_section(cubin, ".debug_line");
    if (!lines || !code_section)
        return CODE_ABSENT;
    if (reader->code_size > UINT32_MAX)
        return CODE_UNREADABLE;
    enum code_status status = CODE_OK;
    for (uint32_t i = 1; i < cubin->section_count && status == CODE_OK; i++) {
        struct cubin_section section = cubin_section(cubin, i);
        if ((section.type == SHT_REL || section.type == SHT_RELA) && section.target == lines)
            status = collect_relocations(reader, cubin, section, code_section);
    }
    if (status == CODE_OK && reader->relocation_count)
        status = read_units(reader, cubin_section(cubin, lines).data);
    return status == CODE_OK ? order_ranges(reader->table) : status;
}

static void reader_release(struct reader *reader)
{
    HASH_CLEAR(hh, reader->frames_by_key);
    for (struct known_frame *frame = reader->newest_frame, *older; frame; frame = older) {
        older = frame->older;
        free(frame);
    }
    free(reader->relocations);
    free(reader->row_frames);
}

enum code_status line_table_read(struct line_table *table, const struct cubin *cubin,
                                 uint32_t section)
{
    *table = (struct line_table){0};
    struct reader reader = {
        .table = table,
        .code_size = cubin_section(cubin, section).data.left,
        .names = cubin_section(cubin, cubin_find_section(cubin, ".debug_str")).data,
    };
    enum code_status status = read_table(&reader, cubin, section);
    reader_release(&reader);
    if (status != CODE_OK)
        line_table_release(table);
    return status;
}

void line_table_release(struct line_table *table)
{
    forget_names(table);
    for (size_t i = 0; i < table->file_count; i++)
        free(table->files[i].path);
    free(table->files);
    free(table->frames);
    free(table->ranges);
    *table = (struct line_table){0};
}
