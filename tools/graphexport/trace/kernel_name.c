#include "trace/kernel_name.h"

#include "base/strbuf.h"
#include "common/naming/function_name.h"
#include "common/text.h"
#include "trace/kernel_words.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_KEPT_ARGUMENTS_BYTES = 32,
    MAX_WORD_BYTES = 90,
    KEPT_END_BYTES = 24, /* of a longer word: libraries put the layout and alignment last */
};

static bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte == '$' || (byte & 0x80);
}

static struct span word_at(const char *start)
{
    struct span word = {start, 0};
    while (is_word_byte(start[word.size]))
        word.size++;
    return word;
}

static const char *span_end(struct span span)
{
    return span.data + span.size;
}

static bool is_namespace(struct span word)
{
    return starts_with(span_end(word), "::");
}

static void word_add(struct strbuf *text, struct span word)
{
    if (word.size <= MAX_WORD_BYTES)
        strbuf_add(text, "%.*s", (int)word.size, word.data);
    else
        strbuf_add(text, "%.*s...%.*s", MAX_WORD_BYTES - KEPT_END_BYTES, word.data, KEPT_END_BYTES,
                   span_end(word) - KEPT_END_BYTES);
}

/* The last word outside brackets, leaving out Rust's hash. */
static struct span function_find(struct span path)
{
    struct span function = {path.data, 0};
    for (const char *cursor = path.data; cursor < span_end(path);) {
        struct span word = word_at(cursor), rest = {cursor, (size_t)(span_end(path) - cursor)};
        bool is_hash =
            word.size == 17 && function.size > 0 && kernel_word_matches(word, "h[0-9a-f]*");
        if (word.size > 0 && !is_hash)
            function = word;
        cursor += word.size > 0 ? word.size : brackets_length(rest);
    }
    return function;
}

/* Empty if every word is plumbing. */
static struct span functor_find(struct span arguments)
{
    for (size_t i = 0; i < arguments.size;) {
        struct span word = word_at(arguments.data + i);
        if (word.size > 0 && !is_namespace(word) && !kernel_word_is_plumbing(word))
            return kernel_functor_trim(word);
        i += word.size > 0 ? word.size : 1;
    }
    return (struct span){arguments.data, 0};
}

static bool launcher_add(struct strbuf *text, const struct function_name *name,
                         struct span function)
{
    const char *label = kernel_launcher_label(name->path, function);
    struct span functor = label ? functor_find(name->arguments) : (struct span){0};
    if (functor.size == 0)
        return false;
    strbuf_add(text, "%s%s", label, *label ? "<" : "");
    word_add(text, functor);
    strbuf_add(text, "%s", *label ? ">" : "");
    return true;
}

/* MLX names a compiled kernel after its operations, between letters that stand for their types and
 * inputs: CV2ISigmoidADV2IBroadcastAC...OMultiplyGH_VV_V2V2_614250_contiguous. */
static bool mlx_operations_add(struct strbuf *text, struct span path, struct span function)
{
    if (!kernel_word_matches(path, "mlx::core::cu::[A-Z]*") ||
        !memchr(function.data, '_', function.size))
        return false;
    const char *separator = "compiled<";
    for (const char *cursor = function.data; *cursor != '_';) {
        struct span operation = {cursor, 0};
        while (isupper((unsigned char)cursor[0]) && islower((unsigned char)cursor[1]) &&
               islower((unsigned char)cursor[2]))
            for (cursor++; islower((unsigned char)*cursor);)
                cursor++;
        operation.size = (size_t)(cursor - operation.data);
        cursor += operation.size == 0;
        if (operation.size == 0 || kernel_word_matches(operation, "Broadcast") ||
            strlen(text->text) > MAX_WORD_BYTES / 2)
            continue;
        strbuf_add(text, "%s%.*s", separator, operation.size < 24 ? (int)operation.size : 24,
                   operation.data);
        separator = ", ";
    }
    strbuf_add(text, "%s", *text->text ? ">" : "");
    return *text->text;
}

/* The value of "(TYPE)DIGITS" at `cursor`, if it has a name, or the function of "&FUNCTION". Moves
 * past it. Empty for any other text. */
static struct span constant_read(const char **cursor)
{
    const char *start = *cursor;
    struct span word = word_at(start + (*start == '&' && start[1] == '(' ? 2 : 1));
    if (*start == '&' && strchr("< ", start[-1])) {
        while (is_namespace(word))
            word = word_at(span_end(word) + 2);
        *cursor = span_end(word);
        return word;
    }
    const char *value = *start == '(' && *span_end(word) == ')'
                            ? kernel_enum_value(word, word_at(span_end(word) + 1))
                            : NULL;
    *cursor = start + 1;
    return (struct span){value, value ? strlen(value) : 0};
}

/* Named constants say more than the sizes and flags around them, so they are kept alone. */
static bool constants_add(struct strbuf *text, struct span arguments)
{
    const char *separator = "<";
    for (const char *cursor = arguments.data; cursor < span_end(arguments);) {
        struct span constant = constant_read(&cursor);
        if (constant.size == 0 || constant.size > MAX_KEPT_ARGUMENTS_BYTES ||
            strlen(text->text) > MAX_WORD_BYTES)
            continue;
        strbuf_add(text, "%s%.*s", separator, (int)constant.size, constant.data);
        separator = ", ";
    }
    strbuf_add(text, "%s", *separator == ',' ? ">" : "");
    return *separator == ',';
}

/* Adds the template arguments without their namespaces, if they are whole and short. */
static void arguments_add(struct strbuf *text, struct span arguments)
{
    char kept[MAX_KEPT_ARGUMENTS_BYTES];
    size_t length = 0;
    for (size_t i = 0; i < arguments.size;) {
        struct span word = word_at(arguments.data + i);
        if (word.size > 0 && is_namespace(word)) {
            i += word.size + 2;
            continue;
        }
        size_t step = word.size > 0 ? word.size : 1;
        if (length + step > sizeof kept)
            return;
        memcpy(kept + length, word.data, step);
        length += step;
        i += step;
    }
    if (length > 0 && kept[length - 1] == '>')
        strbuf_add(text, "%.*s", (int)length, kept);
}

/* The "gemvx::" of gemvx::kernel; only "::" for an anonymous namespace, and empty for none. */
static struct span namespace_before(const char *name, struct span function)
{
    const char *start = function.data;
    if (start - name >= 2 && starts_with(start - 2, "::"))
        for (start -= 2; start > name && is_word_byte(start[-1]);)
            start--;
    return (struct span){start, (size_t)(function.data - start)};
}

/* Demanglers end a name with its parameters or template arguments, or give it a path. */
static bool looks_demangled(const char *name)
{
    size_t length = strlen(name);
    return strstr(name, "::") || (length > 0 && strchr(")>", name[length - 1]));
}

static void name_add(struct strbuf *text, const char *name)
{
    struct function_name parts = function_name_split((struct span){name, strlen(name)});
    struct span function = function_find(parts.path);
    if (function.size == 0 || !looks_demangled(name)) {
        /* All of such a name counts, but for cuda-oxide's type id. */
        const char *type_id = strstr(name, "_TID_");
        word_add(text, (struct span){name, type_id && type_id != name ? (size_t)(type_id - name)
                                                                      : strlen(name)});
        return;
    }
    if (launcher_add(text, &parts, function) || mlx_operations_add(text, parts.path, function))
        return;
    struct span outer = namespace_before(name, function);
    if (kernel_word_matches(function, "[Kk]ernel") && outer.size > strlen("::"))
        function = (struct span){outer.data, outer.size + function.size};
    word_add(text, function);
    if (!constants_add(text, parts.arguments))
        arguments_add(text, parts.arguments);
}

struct short_name kernel_short_name(const char *name)
{
    struct strbuf text = {""};
    name_add(&text, name);
    struct short_name result;
    snprintf(result.text, sizeof result.text, "%.*s", (int)sizeof result.text - 1, text.text);
    return result;
}

const char *kernel_own_name(const char *name)
{
    return looks_demangled(name)
               ? function_find(function_name_split((struct span){name, strlen(name)}).path).data
               : name;
}
