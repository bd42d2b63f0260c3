#include "hoststack/python_layout.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

static const struct python_layout fixed_layouts[] = {
    {PYTHON_3_11, {56, 8}, {48, 32, 56}, {112, 120, 136, 72, 184}},
    {PYTHON_3_12, {56, 0}, {8, 0, 56}, {112, 120, 136, 68, 192}},
};

/* From 3.13 on, _PyRuntime opens with a table of offsets for debuggers. These are places in it, in
 * words. */
static const struct python_layout table_places[] = {
    {PYTHON_3_13, {0, 23}, {29, 30, 31, 33}, {35, 36, 38, 39, 43}},
    {PYTHON_3_14, {0, 26}, {32, 33, 34, 36}, {40, 41, 43, 44, 48}},
};

#define TABLE_COOKIE "xdebugpy"
enum {
    TABLE_FREE_THREADED = 2
};

static struct python_layout read_table(const uint64_t *table, const struct python_layout *place)
{
    if (!table || memcmp(table, TABLE_COOKIE, sizeof *table) != 0 || table[TABLE_FREE_THREADED])
        return (struct python_layout){0};
    return (struct python_layout){
        place->version,
        {0, table[place->state.current_frame]},
        {table[place->frame.previous], table[place->frame.code], table[place->frame.instruction],
         table[place->frame.owner]},
        {table[place->code.file], table[place->code.name], table[place->code.line_table],
         table[place->code.first_line], table[place->code.instructions]},
    };
}

static struct python_layout offsets_of(uint64_t version)
{
    for (size_t i = 0; i < sizeof fixed_layouts / sizeof *fixed_layouts; i++)
        if (fixed_layouts[i].version == version)
            return fixed_layouts[i];
    for (size_t i = 0; i < sizeof table_places / sizeof *table_places; i++)
        if (table_places[i].version == version)
            return read_table(dlsym(RTLD_DEFAULT, "_PyRuntime"), &table_places[i]);
    return (struct python_layout){0};
}

struct python_layout python_layout_find(void)
{
    const unsigned long *version = dlsym(RTLD_DEFAULT, "Py_Version");
    struct python_layout layout = offsets_of(version ? *version >> 16 : 0);
    layout.code_type = dlsym(RTLD_DEFAULT, "PyCode_Type");
    layout.text_type = dlsym(RTLD_DEFAULT, "PyUnicode_Type");
    layout.bytes_type = dlsym(RTLD_DEFAULT, "PyBytes_Type");
    return layout;
}

const char *python_spell(uint32_t character, char spelling[PYTHON_SPELLING_SIZE])
{
    if (character >= ' ' && character <= '~')
        memcpy(spelling, (char[]){(char)character, '\0'}, 2);
    else if (character <= UINT8_MAX)
        snprintf(spelling, PYTHON_SPELLING_SIZE, "\\x%02x", character);
    else
        snprintf(spelling, PYTHON_SPELLING_SIZE, character <= UINT16_MAX ? "\\u%04x" : "\\U%08x",
                 character);
    return spelling;
}
