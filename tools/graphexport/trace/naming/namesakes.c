#include "trace/naming/namesakes.h"

#include "base/hash.h"
#include "common/text.h"
#include "trace/kernel_name.h"
#include "trace/kernel_words.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

enum {
    MAX_MARKS = 4, /* added to one name */
    MAX_MARK_BYTES = 32,
};

/* The words of a name are searched for a difference in this order. */
enum search {
    SEARCH_FIRST_DTYPE, /* that of the data; later ones are often those of indices */
    SEARCH_WORDS,
    SEARCH_NAMESPACES,
    SEARCH_COUNT,
};

struct namesake {
    struct function *function;
    struct arena *arena;
    const char *rest; /* of its name, yet to be searched */
    struct span word; /* the last one found; empty at the end */
};

static int span_compare(struct span left, struct span right)
{
    return left.size != right.size ? COMPARE(left.size, right.size)
                                   : memcmp(left.data, right.data, left.size);
}

static int by_name(const void *left_item, const void *right_item)
{
    const struct namesake *left = left_item, *right = right_item;
    int order = strcmp(left->function->short_name, right->function->short_name);
    return order ? order : strcmp(left->function->name, right->function->name);
}

static int by_word(const void *left, const void *right)
{
    return span_compare(((const struct namesake *)left)->word,
                        ((const struct namesake *)right)->word);
}

static size_t word_length(const char *text, bool has_underscores)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || (has_underscores && text[length] == '_'))
        length++;
    return length;
}

/* Outside dtypes an underscore parts words too, so that binary_vv differs from binary_vs by "vv".
 */
static void word_advance(struct namesake *namesake, enum search search)
{
    for (const char *next = namesake->rest; *next;) {
        size_t whole = word_length(next, true);
        struct span word = {next, search == SEARCH_FIRST_DTYPE ? whole : word_length(next, false)};
        bool is_namespace = starts_with(next + whole, "::");
        next += word.size ? word.size : 1;
        if (word.size && is_namespace == (search == SEARCH_NAMESPACES) &&
            (search != SEARCH_FIRST_DTYPE || (kernel_word_is_dtype(word) && *next != '*'))) {
            namesake->word = word;
            namesake->rest = search == SEARCH_FIRST_DTYPE ? "" : next;
            return;
        }
    }
    namesake->rest = "";
    namesake->word = (struct span){"", 0};
}

/* Leaves each at the first word in which they are not all equal. False if there is none. */
static bool difference_find(struct namesake *group, size_t count, enum search search)
{
    for (;;) {
        bool differ = false;
        for (size_t i = 0; i < count; i++) {
            word_advance(&group[i], search);
            differ |= by_word(&group[i], group) != 0;
        }
        if (differ || group->word.size == 0)
            return differ;
    }
}

static void mark_add(struct namesake *namesake, struct span mark)
{
    const char *name = namesake->function->short_name;
    size_t length = strlen(name), label = strcspn(name, "<");
    while (mark.size > 0 && *mark.data == '_')
        mark = (struct span){mark.data + 1, mark.size - 1};
    if (mark.size == 0 || (label < length && span_compare(mark, (struct span){name, label}) == 0))
        return;
    bool has_list = length > 0 && name[length - 1] == '>';
    namesake->function->short_name = arena_format(
        namesake->arena, "%.*s%s%.*s>", (int)(length - has_list), name, has_list ? ", " : "<",
        (int)(mark.size < MAX_MARK_BYTES ? mark.size : MAX_MARK_BYTES), mark.data);
}

static void search_begin(struct namesake *group, size_t count, enum search search)
{
    for (size_t i = 0; i < count; i++) {
        const char *name = group[i].function->name;
        group[i].rest = search == SEARCH_NAMESPACES ? name : kernel_own_name(name);
    }
}

static void group_split(struct namesake *group, size_t count, enum search search, int marks_left)
{
    while (count > 1 && marks_left > 0 && !difference_find(group, count, search)) {
        if (++search == SEARCH_COUNT)
            return;
        search_begin(group, count, search);
    }
    if (count <= 1 || marks_left == 0)
        return;
    qsort(group, count, sizeof *group, by_word);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && by_word(&group[end], &group[first]) == 0)
            end++;
        for (size_t i = first; i < end; i++)
            mark_add(&group[i], group[i].word);
        group_split(group + first, end - first, search, marks_left - 1);
    }
}

/* Calls `visit` for each run of functions that have one short name, but not all one name. */
static void groups_visit(struct namesake *all, size_t count,
                         void (*visit)(struct namesake *group, size_t count))
{
    qsort(all, count, sizeof *all, by_name);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count &&
               strcmp(all[end].function->short_name, all[first].function->short_name) == 0)
            end++;
        if (by_name(&all[first], &all[end - 1]) != 0)
            visit(all + first, end - first);
    }
}

static void words_mark(struct namesake *group, size_t count)
{
    search_begin(group, count, SEARCH_FIRST_DTYPE);
    group_split(group, count, SEARCH_FIRST_DTYPE, MAX_MARKS);
}

static void hashes_mark(struct namesake *group, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct function *function = group[i].function;
        function->short_name = arena_format(group[i].arena, "%s #%08" PRIx32, function->short_name,
                                            (uint32_t)hash_text(0, function->name));
    }
}

static void all_mark(struct namesake *all, size_t count)
{
    groups_visit(all, count, words_mark);
    groups_visit(all, count, hashes_mark);
}

void namesakes_distinguish_functions(struct function *functions, size_t count, struct arena *arena)
{
    struct namesake *all = memory_array(count, sizeof *all);
    for (size_t i = 0; i < count; i++)
        all[i] = (struct namesake){&functions[i], arena};
    all_mark(all, count);
    free(all);
}

void namesakes_distinguish(struct trace *const *traces, size_t count)
{
    struct namesake *all = NULL;
    size_t all_count = 0, capacity = 0;
    for (size_t t = 0; t < count; t++) {
        for (size_t i = 0; i < traces[t]->function_count; i++) {
            struct function *function = &traces[t]->functions[i];
            function->short_name = function->base_name;
            APPEND(all, all_count, capacity) = (struct namesake){function, &traces[t]->arena};
        }
    }
    if (!all)
        return;
    all_mark(all, all_count);
    free(all);

    for (size_t t = 0; t < count; t++)
        for (size_t i = 0; i < traces[t]->node_count; i++)
            if (traces[t]->nodes[i].kernel)
                traces[t]->nodes[i].short_name = traces[t]->nodes[i].kernel->function->short_name;
}
