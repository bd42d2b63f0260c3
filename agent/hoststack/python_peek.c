#include "hoststack/python_peek.h"

#include "base/safe_read.h"

#include <fnmatch.h>
#include <string.h>

enum {
    MAX_TEXT_LENGTH = 1024,
    MAX_LINE_TABLE_BYTES = 32 << 10,
    FRAME_BYTES = 64, /* these hold the members that are needed, in every version */
    CODE_BYTES = 144,
    INSTRUCTION_BYTES = 2,
};

/* The start of a code object, a string or a bytes object. */
struct sized_object {
    intptr_t references;
    const void *type;
    size_t size;
    intptr_t hash; /* a code object has none */
};

/* A string's header. `width` is in bytes. */
struct text_object {
    struct sized_object object;
    unsigned interned : 2, width : 3, is_compact : 1, is_ascii : 1;
};

/* A frame, with a copy of the start of its code object. */
struct frame {
    const char *previous;
    size_t instruction; /* its index */
    unsigned char code[CODE_BYTES];
};

static const char *const foreign_files[] = {
    "<frozen *",       "<shim>",
    "<interpreter *>", "*/lib*/python3.[0-9]*/*",
    "*-packages/*",    "*/graphagent_torch/*.py",
};

static bool is_own_file(const char *file)
{
    for (size_t i = 0; i < sizeof foreign_files / sizeof *foreign_files; i++)
        if (fnmatch(foreign_files[i], file, 0) == 0)
            return false;
    return true;
}

/* NULL if it cannot be read. */
static const char *read_pointer(const char *object, size_t offset)
{
    const char *pointer;
    return object && safe_read_strictly(&pointer, object + offset, sizeof pointer) ? pointer : NULL;
}

static const char *pointer_in(const unsigned char *copy, size_t size, size_t offset)
{
    uintptr_t pointer = 0;
    if (offset <= size - sizeof pointer)
        memcpy(&pointer, copy + offset, sizeof pointer);
    return (const char *)pointer;
}

static const char *code_member(const struct frame *frame, size_t offset)
{
    return pointer_in(frame->code, sizeof frame->code, offset);
}

/* False if the frame runs no Python code. `previous` is set in any case. */
static bool read_frame(const struct python_layout *layout, const char *address, struct frame *frame)
{
    unsigned char copy[FRAME_BYTES];
    frame->previous = NULL;
    if (!safe_read_strictly(copy, address, sizeof copy))
        return false;
    frame->previous = pointer_in(copy, sizeof copy, layout->frame.previous);
    uintptr_t code = (uintptr_t)pointer_in(copy, sizeof copy, layout->frame.code) &
                     ~(uintptr_t)PYTHON_POINTER_TAGS;
    uintptr_t instruction = (uintptr_t)pointer_in(copy, sizeof copy, layout->frame.instruction);
    if (!safe_read_strictly(frame->code, (const void *)code, sizeof frame->code))
        return false;
    struct sized_object object;
    memcpy(&object, frame->code, sizeof object);
    frame->instruction = (instruction - code - layout->code.instructions) / INSTRUCTION_BYTES;
    return object.type == layout->code_type && frame->instruction < object.size;
}

/* The characters follow the header, and two more words unless they are all ASCII. Up to 3.11, each
 * of those parts had another word. */
static size_t characters_offset(const struct python_layout *layout, const struct text_object *text)
{
    size_t old_word = layout->version == PYTHON_3_11 ? sizeof(void *) : 0;
    return sizeof *text + old_word + (text->is_ascii ? 0 : 2 * sizeof(void *) + old_word);
}

/* False also if it is empty or does not fit. */
static bool read_text(const struct python_layout *layout, const char *address, char *out,
                      size_t size)
{
    struct text_object text;
    unsigned char characters[MAX_TEXT_LENGTH * sizeof(uint32_t)];
    if (!safe_read_strictly(&text, address, sizeof text) || text.object.type != layout->text_type ||
        !text.is_compact || text.width > sizeof(uint32_t) || text.object.size > MAX_TEXT_LENGTH ||
        !safe_read_strictly(characters, address + characters_offset(layout, &text),
                            text.object.size * text.width))
        return false;

    size_t used = 0;
    for (size_t i = 0; i < text.object.size; i++) {
        uint32_t character = 0;
        memcpy(&character, characters + i * text.width, text.width); /* little-endian */
        char spelling[PYTHON_SPELLING_SIZE];
        size_t length = strlen(python_spell(character, spelling));
        if (used + length >= size)
            return false;
        memcpy(out + used, spelling, length + 1);
        used += length;
    }
    return used;
}

/* A code object's table of locations: see Objects/locations.md in CPython. */
enum {
    ENTRY_START = 0x80, /* marks an entry's first byte, which has its form and its length */
    ENTRY_LENGTH_BITS = 3,
    FORM_ONE_LINE = 10, /* and the next two, for steps of 0 to 2 lines */
    FORM_NO_COLUMN = 13,
    FORM_LONG = 14,
    FORM_NO_LOCATION = 15,
    VARINT_BITS = 6,
    VARINT_MORE = 1 << VARINT_BITS,
};

static int64_t signed_varint(const unsigned char *bytes, const unsigned char *end)
{
    int64_t value = 0;
    for (int shift = 0; bytes < end && shift < 32; shift += VARINT_BITS) {
        value |= (int64_t)(*bytes & (VARINT_MORE - 1)) << shift;
        if (!(*bytes++ & VARINT_MORE))
            break;
    }
    return value & 1 ? -(value >> 1) : value >> 1;
}

/* 0 if the instruction has none. */
static uint64_t line_in_table(const unsigned char *table, size_t size, int64_t line,
                              size_t instruction)
{
    size_t covered = 0;
    for (const unsigned char *entry = table; entry < table + size; entry++) {
        if (!(*entry & ENTRY_START))
            continue;
        int form = (*entry & ~ENTRY_START) >> ENTRY_LENGTH_BITS;
        if (form == FORM_NO_COLUMN || form == FORM_LONG)
            line += signed_varint(entry + 1, table + size);
        else if (form >= FORM_ONE_LINE && form != FORM_NO_LOCATION)
            line += form - FORM_ONE_LINE;
        covered += 1 + *entry % (1U << ENTRY_LENGTH_BITS);
        if (instruction < covered)
            return form == FORM_NO_LOCATION || line < 0 ? 0 : (uint64_t)line;
    }
    return 0;
}

static uint64_t read_line_number(const struct python_layout *layout, const struct frame *frame)
{
    const char *address = code_member(frame, layout->code.line_table);
    struct sized_object object;
    int32_t first_line;
    if (!safe_read_strictly(&object, address, sizeof object) || object.type != layout->bytes_type ||
        layout->code.first_line > sizeof frame->code - sizeof first_line)
        return 0;
    memcpy(&first_line, frame->code + layout->code.first_line, sizeof first_line);

    unsigned char table[MAX_LINE_TABLE_BYTES];
    size_t size = object.size < sizeof table ? object.size : sizeof table;
    return safe_read_strictly(table, address + sizeof object, size)
               ? line_in_table(table, size, first_line, frame->instruction)
               : 0;
}

static bool read_file(const struct python_layout *layout, const struct frame *frame,
                      struct python_line *line)
{
    return read_text(layout, code_member(frame, layout->code.file), line->file, sizeof line->file);
}

static bool describe(const struct python_layout *layout, const struct frame *frame,
                     struct python_line *line)
{
    line->number = read_line_number(layout, frame);
    return read_file(layout, frame, line) &&
           read_text(layout, code_member(frame, layout->code.name), line->function,
                     sizeof line->function);
}

bool python_peek(const struct python_layout *layout, const void *thread_state,
                 struct python_line *line)
{
    const char *holder =
        layout->state.c_frame ? read_pointer(thread_state, layout->state.c_frame) : thread_state;
    struct frame frame = {read_pointer(holder, layout->state.current_frame)}, innermost;
    bool has_innermost = false;
    for (int depth = 0; frame.previous && depth < PYTHON_MAX_FRAMES; depth++) {
        if (!read_frame(layout, frame.previous, &frame))
            continue;
        if (!read_file(layout, &frame, line))
            return false;
        if (is_own_file(line->file))
            return describe(layout, &frame, line);
        if (!has_innermost)
            innermost = frame;
        has_innermost = true;
    }
    return has_innermost && describe(layout, &innermost, line);
}
