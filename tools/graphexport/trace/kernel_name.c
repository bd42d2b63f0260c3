#include "trace/kernel_name.h"

#include "base/memory.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_KEPT_ARGUMENTS_BYTES = 32,
    MAX_WORD_BYTES = 90
};

struct span {
    const char *start;
    size_t length;
};

/* Kernels that say little until their functor is known, and what to call them. */
static const struct launcher {
    const char *glob;
    const char *label; /* "" if the functor says it all */
} launchers[] = {
    {"index_elementwise_kernel", ""},
    {"_scatter_gather_elementwise_kernel", "scatter_gather"},
    {"distribution_elementwise_*", "random"},
    {"*elementwise_kernel*", "elementwise"},
    {"reduce_kernel", "reduce"},
    {"multi_tensor_apply_kernel", "foreach"},
    {"[Kk]ernel", ""},
    {"Kernel2", ""},
    {"device_kernel", ""},
    {"static_kernel", ""},
    {"_kernel_agent", ""},
};

/* Words among a launcher's template arguments that never are the functor. */
static const char *const plumbing[] = {
    "[0-9]*",
    "void",
    "bool",
    "char",
    "short",
    "int",
    "long",
    "signed",
    "unsigned",
    "float",
    "double",
    "const",
    "true",
    "false",
    "auto",
    "lambda",
    "operator",
    "anonymous",
    "namespace",
    "complex",
    "Half",
    "BFloat16",
    "Float8_*",
    "__half",
    "__nv_*",
    "[Aa]rray",
    "tuple",
    "enable_if*",
    "type",
    "Scalar",
    "ArrayRef",
    "OpaqueType",
    "TensorIterator*",
    "TensorList*",
    "gpu_*kernel*",
    "*naryFunctor",
    "ReduceOp",
    "func_wrapper_t",
    "*OffsetCalculator",
    "policy*",
    "CUDAGeneratorImpl",
    "distribution_nullary_kernel",
    "*naryOp*Functor",
    "cublas*",
};

static const char *const functor_prefixes[] = {"CUDAFunctorOnSelf_", "CUDAFunctorOnOther_",
                                               "CUDAFunctor_", "launch_"};
static const char *const functor_suffixes[] = {
    "_out", "_impl", "_cuda", "_kernel", "KernelImpl", "CUDA", "_functor", "Functor", "Ops"};

static bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte == '$' || (byte & 0x80);
}

static struct span word_at(const char *start)
{
    struct span word = {start, 0};
    while (is_word_byte(start[word.length]))
        word.length++;
    return word;
}

static int span_width(struct span span)
{
    return span.length < MAX_WORD_BYTES ? (int)span.length : MAX_WORD_BYTES;
}

static bool span_matches(struct span span, const char *glob)
{
    char word[MAX_WORD_BYTES + 1] = "";
    memcpy(word, span.start, (size_t)span_width(span));
    return fnmatch(glob, word, 0) == 0;
}

static bool is_namespace(struct span word)
{
    return strncmp(word.start + word.length, "::", 2) == 0;
}

/* Just past the bracket that closes the one at `open`, or the end of the text. */
static const char *brackets_skip(const char *open)
{
    size_t depth = 0;
    do {
        if (strchr("<({[", *open))
            depth++;
        else if (strchr(">)}]", *open))
            depth--;
        open++;
    } while (*open && depth > 0);
    return open;
}

/* The last word outside brackets and before the parameters, leaving out Rust's hash. */
static struct span function_find(const char *name)
{
    struct span function = {name, 0};
    for (const char *cursor = name; *cursor;) {
        struct span word = word_at(cursor);
        if (word.length > 0) {
            if (!(word.length == 17 && function.length > 0 && span_matches(word, "h[0-9a-f]*")))
                function = word;
            cursor += word.length;
        } else if (strchr("<({[", *cursor)) {
            bool is_parameters = *cursor == '(';
            cursor = brackets_skip(cursor);
            if (is_parameters && strncmp(cursor, "::", 2) != 0)
                break;
        } else {
            cursor++;
        }
    }
    return function;
}

static bool is_plumbing(struct span word)
{
    for (size_t i = 0; i < ARRAY_COUNT(plumbing); i++)
        if (span_matches(word, plumbing[i]))
            return true;
    return is_namespace(word);
}

static struct span functor_trim(struct span word)
{
    for (size_t i = 0; i < ARRAY_COUNT(functor_prefixes); i++) {
        size_t length = strlen(functor_prefixes[i]);
        if (word.length > length && strncmp(word.start, functor_prefixes[i], length) == 0)
            word = (struct span){word.start + length, word.length - length};
    }
    for (size_t i = 0; i < ARRAY_COUNT(functor_suffixes); i++) {
        size_t length = strlen(functor_suffixes[i]);
        if (word.length > length &&
            strncmp(word.start + word.length - length, functor_suffixes[i], length) == 0)
            word.length -= length;
    }
    return word;
}

/* Empty if every word is plumbing. */
static struct span functor_find(struct span arguments)
{
    for (size_t i = 0; i < arguments.length;) {
        struct span word = word_at(arguments.start + i);
        if (word.length > 0 && !is_plumbing(word))
            return functor_trim(word);
        i += word.length > 0 ? word.length : 1;
    }
    return (struct span){arguments.start, 0};
}

static bool launcher_name(struct short_name *name, struct span function, struct span arguments)
{
    for (size_t i = 0; i < ARRAY_COUNT(launchers); i++) {
        if (!span_matches(function, launchers[i].glob))
            continue;
        struct span functor = functor_find(arguments);
        const char *label = launchers[i].label;
        return functor.length > 0 &&
               snprintf(name->text, sizeof name->text, "%s%s%.*s%s", label, *label ? "<" : "",
                        span_width(functor), functor.start, *label ? ">" : "") > 0;
    }
    return false;
}

/* Appends the template arguments without their namespaces, if they are whole and short. */
static void arguments_append(struct short_name *name, struct span arguments)
{
    char kept[MAX_KEPT_ARGUMENTS_BYTES];
    size_t length = 0;
    for (size_t i = 0; i < arguments.length;) {
        struct span word = word_at(arguments.start + i);
        if (word.length > 0 && is_namespace(word)) {
            i += word.length + 2;
            continue;
        }
        size_t step = word.length > 0 ? word.length : 1;
        if (length + step > sizeof kept)
            return;
        memcpy(kept + length, word.start, step);
        length += step;
        i += step;
    }
    size_t used = strlen(name->text);
    if (length > 0 && kept[length - 1] == '>' && used + length < sizeof name->text)
        *(char *)mempcpy(name->text + used, kept, length) = '\0';
}

/* A name that no demangler made: all of it counts, but for cuda-oxide's type id. */
static struct short_name plain_name(const char *name)
{
    const char *type_id = strstr(name, "_TID_");
    struct span kept = {name, type_id && type_id != name ? (size_t)(type_id - name) : strlen(name)};
    struct short_name result;
    snprintf(result.text, sizeof result.text, "%.*s%s", span_width(kept), kept.start,
             kept.length > MAX_WORD_BYTES ? "..." : "");
    return result;
}

/* The "gemvx::" of gemvx::kernel; only "::" for an anonymous namespace, and empty for none. */
static struct span namespace_before(const char *name, struct span function)
{
    const char *start = function.start;
    if (start - name >= 2 && strncmp(start - 2, "::", 2) == 0)
        for (start -= 2; start > name && is_word_byte(start[-1]);)
            start--;
    return (struct span){start, (size_t)(function.start - start)};
}

/* Demanglers end a name with its parameters or template arguments, or give it a path. */
static bool looks_demangled(const char *name)
{
    size_t length = strlen(name);
    return strstr(name, "::") || (length > 0 && strchr(")>", name[length - 1]));
}

struct short_name kernel_short_name(const char *name)
{
    struct span function = function_find(name);
    if (function.length == 0 || !looks_demangled(name))
        return plain_name(name);

    struct span arguments = {function.start + function.length, 0};
    if (strncmp(arguments.start, "::<", 3) == 0)
        arguments.start += 2;
    if (*arguments.start == '<')
        arguments.length = (size_t)(brackets_skip(arguments.start) - arguments.start);

    struct short_name result;
    struct span outer = namespace_before(name, function);
    if (launcher_name(&result, function, arguments))
        return result;
    if (span_matches(function, "[Kk]ernel") && outer.length > strlen("::"))
        function = (struct span){outer.start, outer.length + function.length};
    snprintf(result.text, sizeof result.text, "%.*s", span_width(function), function.start);
    arguments_append(&result, arguments);
    return result;
}
