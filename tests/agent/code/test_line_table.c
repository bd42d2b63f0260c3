/* tier: interop */
#include "fixture.h"
#include "suite.h"

#include <cupti_pcsampling.h>
#include <cupti_version.h>
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    INSTRUCTION_BYTES = 16
};

#define DIVIDE_FLOAT "_Z6divideIfEvPT_"

/* The linked ones are built with -rdc. CUPTI reads them only after linking, as they are loaded. */
static const char *const cubins_with_lines[] = {
    "lines_80.cubin",  "lines_90.cubin",  "debug_80.cubin",   "debug_90.cubin",
    "linked_80.cubin", "linked_90.cubin", "library_90.cubin",
};

/* CUPTI keeps what it has parsed until the process ends. */
const char *__lsan_default_suppressions(void);
__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void)
{
    return "leak:libcupti";
}

/* The innermost frame of the instruction at `offset`; NULL if it has no line. */
static const struct source_frame *frame_at(const struct line_table *table, uint64_t offset)
{
    for (size_t i = 0; i < table->range_count; i++)
        if (offset >= table->ranges[i].start && offset < table->ranges[i].end)
            return &table->frames[table->ranges[i].frame];
    return NULL;
}

/* CUPTI tidies paths, so they are compared after both are resolved. */
static void write_place(char place[PATH_MAX], const char *path, uint32_t line)
{
    char *resolved = realpath(path, NULL);
    ck_assert_msg(resolved, "no file %s", path);
    snprintf(place, PATH_MAX, "%s:%u", resolved, line);
    free(resolved);
}

/* Writes "file:line", or "" for an instruction that has none. */
static void ask_cupti(const struct cubin *cubin, const char *function, uint64_t offset,
                      char place[PATH_MAX])
{
    static __typeof__(&cuptiGetSassToSourceCorrelation) correlate;
    if (!correlate)
        *(void **)&correlate =
            dlsym(dlopen(CUPTI_LIBRARY, RTLD_NOW), "cuptiGetSassToSourceCorrelation");
    ck_assert(correlate);
    CUpti_GetSassToSourceCorrelationParams query = {
        .size = CUpti_GetSassToSourceCorrelationParamsSize,
        .cubin = cubin->file.at,
        .cubinSize = cubin->file.left,
        .functionName = function,
        .pcOffset = offset,
    };
    *place = '\0';
    if (correlate(&query) == CUPTI_SUCCESS && query.lineNumber) {
        snprintf(place, PATH_MAX, "%s/%s", query.dirName, query.fileName);
        write_place(place, place, query.lineNumber);
    }
    free(query.fileName);
    free(query.dirName);
}

/* Returns how many instructions have a line. */
static size_t compare_with_cupti(const struct cubin *cubin, struct cubin_symbol function)
{
    struct line_table table;
    enum code_status status = line_table_read(&table, cubin, function.section);
    ck_assert(status == CODE_OK || (status == CODE_ABSENT && !function.is_kernel));
    size_t placed = 0;
    size_t size = cubin_section(cubin, function.section).data.left;
    for (size_t offset = 0; offset < size; offset += INSTRUCTION_BYTES) {
        char ours[PATH_MAX] = "", theirs[PATH_MAX];
        const struct source_frame *frame = frame_at(&table, offset);
        if (frame)
            write_place(ours, table.files[frame->file].path, frame->line);
        ask_cupti(cubin, function.name, offset, theirs);
        ck_assert_msg(strcmp(ours, theirs) == 0, "%s+%#zx is at '%s', for CUPTI at '%s'",
                      function.name, offset, ours, theirs);
        placed += *ours != '\0';
    }
    line_table_release(&table);
    return placed;
}

START_TEST(every_instruction_has_the_line_that_cupti_gives)
{
    const struct cubin *cubin = fixture_cubin(cubins_with_lines[_i]);
    size_t placed = 0;
    for (uint32_t i = 0; i < cubin->symbol_count; i++) {
        struct cubin_symbol symbol = cubin_symbol(cubin, i);
        if (symbol.is_function && symbol.offset == 0)
            placed += compare_with_cupti(cubin, symbol);
    }
    ck_assert_uint_gt(placed, 200);
}
END_TEST

static struct line_table table_of(const char *file, const char *symbol)
{
    const struct cubin *cubin = fixture_cubin(file);
    struct line_table table;
    ck_assert_int_eq(line_table_read(&table, cubin, fixture_function(cubin, symbol).section),
                     CODE_OK);
    return table;
}

/* Whether some instruction has this chain of "function line" pairs, the innermost first. */
static bool has_chain(const struct line_table *table, const char *expected)
{
    for (size_t i = 0; i < table->range_count; i++) {
        char chain[PATH_MAX] = "";
        for (int32_t at = (int32_t)table->ranges[i].frame; at >= 0; at = table->frames[at].caller) {
            const struct source_frame *frame = &table->frames[at];
            size_t used = strlen(chain);
            snprintf(chain + used, sizeof chain - used, "%s%s %u", used ? ", " : "",
                     frame->function ? frame->function : "kernel", frame->line);
        }
        if (strcmp(chain, expected) == 0)
            return true;
    }
    return false;
}

START_TEST(inlined_frames_lead_back_to_the_kernel)
{
    struct line_table table = table_of(cubins_with_lines[_i], DIVIDE_FLOAT);
    ck_assert(has_chain(&table, "_Z6squareIfET_S0_ 4, _Z5ratioIfET_S0_S0_ 9, kernel 17"));
    ck_assert(has_chain(&table, "_Z6squareIfET_S0_ 4, _Z5ratioIfET_S0_S0_ 10, kernel 17"));
    ck_assert(has_chain(&table, "kernel 16"));
    line_table_release(&table);
}
END_TEST

START_TEST(a_linked_unit_names_its_own_inlined_functions)
{
    struct line_table table = table_of("linked_90.cubin", "linked");
    ck_assert(has_chain(&table, "_Z6squareIlET_S0_ 4, _Z5ratioIlET_S0_S0_ 9, kernel 7"));
    line_table_release(&table);
}
END_TEST

START_TEST(the_definition_is_the_line_of_the_signature)
{
    struct line_table table = table_of(cubins_with_lines[_i], "caller");
    const struct source_frame *definition = &table.frames[table.definition];
    ck_assert_str_eq(table.files[definition->file].path, KERNELS "/module.cu");
    ck_assert_uint_eq(definition->line, 27);
    line_table_release(&table);
}
END_TEST

START_TEST(a_cubin_built_without_lines_has_no_table)
{
    const struct cubin *cubin = fixture_cubin("changed_90.cubin");
    struct line_table table;
    ck_assert_int_eq(line_table_read(&table, cubin, fixture_function(cubin, "scale").section),
                     CODE_ABSENT);
    ck_assert_ptr_null(frame_at(&table, 0));
}
END_TEST

START_TEST(any_allocation_may_fail)
{
    const struct cubin *cubin = fixture_cubin("lines_90.cubin");
    uint32_t section = fixture_function(cubin, DIVIDE_FLOAT).section;
    struct line_table table;
    int nth = 0;
    enum code_status status;
    do {
        fixture_fail_allocation(++nth);
        status = line_table_read(&table, cubin, section);
        fixture_fail_allocation(0);
        ck_assert(status == CODE_OK || (status == CODE_NO_MEMORY && !table.frames));
    } while (status != CODE_OK);
    ck_assert_int_gt(nth, 20);
    ck_assert(has_chain(&table, "_Z6squareIfET_S0_ 4, _Z5ratioIfET_S0_S0_ 9, kernel 17"));
    line_table_release(&table);
}
END_TEST

/* From 13.2 on, CUPTI overflows its stack when it is asked with no driver installed. */
static bool can_ask_cupti(void)
{
    if (CUPTI_API_VERSION < 130200 || dlopen("libcuda.so.1", RTLD_NOW))
        return true;
    puts("The comparison with CUPTI is left out: this version needs a driver.");
    return false;
}

void add_tests(TCase *tests)
{
    int all = sizeof cubins_with_lines / sizeof *cubins_with_lines;
    if (can_ask_cupti())
        tcase_add_loop_test(tests, every_instruction_has_the_line_that_cupti_gives, 0, all);
    tcase_add_loop_test(tests, inlined_frames_lead_back_to_the_kernel, 0, 2);
    tcase_add_test(tests, a_linked_unit_names_its_own_inlined_functions);
    tcase_add_loop_test(tests, the_definition_is_the_line_of_the_signature, 0, all - 1);
    tcase_add_test(tests, a_cubin_built_without_lines_has_no_table);
    tcase_add_test(tests, any_allocation_may_fail);
}
