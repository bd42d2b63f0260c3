/* tier: interop */
#include "code/dwarf_plugin.h"
#include "suite.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>

enum {
    CAPACITY = 8
};

static uintptr_t call_address;
static uint32_t inner_line, outer_line;

__attribute__((noinline)) static void note_call(void)
{
    call_address = (uintptr_t)__builtin_return_address(0) - 1;
}

__attribute__((always_inline)) static inline void inner(void)
{
    note_call(), inner_line = __LINE__;
}

__attribute__((noinline)) static void outer(void)
{
    inner(), outer_line = __LINE__;
    __asm__ volatile("" ::: "memory");
}

static const struct dwarf_plugin *load_plugin(void)
{
    void *library = dlopen(DWARF_PLUGIN, RTLD_NOW);
    ck_assert_msg(library, "%s", dlerror());
    return dlsym(library, DWARF_PLUGIN_SYMBOL);
}

static const struct link_map *object_at(uintptr_t address)
{
    Dl_info info;
    struct link_map *map;
    ck_assert(dladdr1((void *)address, &info, (void **)&map, RTLD_DL_LINKMAP));
    return map;
}

START_TEST(an_address_gives_its_function_and_those_inlined_there)
{
    outer();
    const struct dwarf_plugin *plugin = load_plugin();
    struct host_object *object = plugin->open("/proc/self/exe");
    uint64_t address = call_address - object_at(call_address)->l_addr;
    struct host_frame frames[CAPACITY];

    ck_assert_uint_eq(plugin->describe(object, address, frames, CAPACITY), 2);
    ck_assert_str_eq(frames[0].symbol, "outer");
    ck_assert_uint_eq(frames[0].line, outer_line);
    ck_assert_str_eq(frames[1].symbol, "inner");
    ck_assert_uint_eq(frames[1].line, inner_line);
    ck_assert_str_eq(strrchr(frames[1].file, '/'), "/test_dwarf.c");

    ck_assert_uint_eq(plugin->describe(object, address, frames, 1), 1);
    ck_assert_uint_eq(frames[0].line, outer_line);
    plugin->close(object);
}
END_TEST

START_TEST(without_dwarf_the_symbol_table_gives_the_function)
{
    const struct dwarf_plugin *plugin = load_plugin();
    uintptr_t function = (uintptr_t)dlsym(dlopen(DWARF_PLUGIN, RTLD_NOW), "dwarf_haspc");
    const struct link_map *map = object_at(function);
    struct host_object *object = plugin->open(map->l_name);
    struct host_frame frame;

    ck_assert_uint_eq(plugin->describe(object, function - map->l_addr + 1, &frame, 1), 1);
    ck_assert_str_eq(frame.symbol, "dwarf_haspc");
    ck_assert_uint_eq(plugin->describe(object, 1, &frame, 1), 1);
    ck_assert(!frame.symbol && !frame.file && !frame.line);
    plugin->close(object);
}
END_TEST

START_TEST(what_is_no_elf_file_is_refused)
{
    const struct dwarf_plugin *plugin = load_plugin();
    ck_assert_ptr_null(plugin->open(KERNELS "/module.cu"));
    ck_assert_ptr_null(plugin->open(KERNELS "/missing"));
    ck_assert_ptr_null(plugin->open(KERNELS));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, an_address_gives_its_function_and_those_inlined_there);
    tcase_add_test(tests, without_dwarf_the_symbol_table_gives_the_function);
    tcase_add_test(tests, what_is_no_elf_file_is_refused);
}
