#include "trace/kernel_words.h"

#include "base/memory.h"

#include <fnmatch.h>
#include <string.h>

enum {
    MAX_MATCHED_BYTES = 127
};

static const struct {
    const char *glob; /* for the function, or if it has a namespace, for the path */
    const char *label;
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
    {"kentry", ""},
    {"mlx::core::cu::unary_*", "unary"},
    {"mlx::core::cu::binary_*", "binary"},
    {"mlx::core::cu::ternary_*", "ternary"},
    {"mlx::core::cu::*reduce*", "reduce"},
};

static const char *const dtypes[] = {
    "unsigned", "bool",    "char",   "short",      "int",          "long",   "float",
    "double",   "complex", "Half",   "BFloat16",   "Float8_*",     "__half", "__nv_*",
    "__hip_*",  "half",    "half_t", "bfloat16_t", "float_e[0-9]*"};

static const char *const plumbing[] = {
    "[0-9]*",
    "void",
    "signed",
    "const",
    "true",
    "false",
    "auto",
    "lambda",
    "operator",
    "anonymous",
    "namespace",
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
    "enable_sm*",
};

static const char *const functor_prefixes[] = {"CUDAFunctorOnSelf_", "CUDAFunctorOnOther_",
                                               "CUDAFunctor_", "launch_"};
static const char *const functor_suffixes[] = {
    "_out", "_impl", "_cuda", "_kernel", "KernelImpl", "CUDA", "_functor", "Functor", "Ops"};

/* These numbers are part of the GGUF format, so they never change. */
static const char *const ggml_types[] = {
    [0] = "f32",     [1] = "f16",      [2] = "q4_0",   [3] = "q4_1",    [6] = "q5_0",
    [7] = "q5_1",    [8] = "q8_0",     [9] = "q8_1",   [10] = "q2_K",   [11] = "q3_K",
    [12] = "q4_K",   [13] = "q5_K",    [14] = "q6_K",  [15] = "q8_K",   [16] = "iq2_xxs",
    [17] = "iq2_xs", [18] = "iq3_xxs", [19] = "iq1_s", [20] = "iq4_nl", [21] = "iq3_s",
    [22] = "iq2_s",  [23] = "iq4_xs",  [24] = "i8",    [25] = "i16",    [26] = "i32",
    [27] = "i64",    [28] = "f64",     [29] = "iq1_m", [30] = "bf16",   [34] = "tq1_0",
    [35] = "tq2_0",  [39] = "mxfp4",   [40] = "nvfp4", [41] = "q1_0",   [42] = "q2_0",
};

bool kernel_word_matches(struct span word, const char *glob)
{
    char text[MAX_MATCHED_BYTES + 1];
    *(char *)mempcpy(text, word.data,
                     word.size < MAX_MATCHED_BYTES ? word.size : MAX_MATCHED_BYTES) = '\0';
    return fnmatch(glob, text, 0) == 0;
}

static bool matches_any(struct span word, const char *const *globs, size_t count)
{
    for (size_t i = 0; i < count && word.size > 0; i++)
        if ((globs[i][0] == word.data[0] || strchr("*[", globs[i][0])) &&
            kernel_word_matches(word, globs[i]))
            return true;
    return false;
}

bool kernel_word_is_dtype(struct span word)
{
    return matches_any(word, dtypes, ARRAY_COUNT(dtypes));
}

bool kernel_word_is_plumbing(struct span word)
{
    return kernel_word_is_dtype(word) || matches_any(word, plumbing, ARRAY_COUNT(plumbing));
}

const char *kernel_launcher_label(struct span path, struct span function)
{
    for (size_t i = 0; i < ARRAY_COUNT(launchers); i++)
        if (kernel_word_matches(strchr(launchers[i].glob, ':') ? path : function,
                                launchers[i].glob))
            return launchers[i].label;
    return NULL;
}

struct span kernel_functor_trim(struct span word)
{
    for (size_t i = 0; i < ARRAY_COUNT(functor_prefixes); i++) {
        size_t length = strlen(functor_prefixes[i]);
        if (word.size > length && strncmp(word.data, functor_prefixes[i], length) == 0)
            word = (struct span){word.data + length, word.size - length};
    }
    for (size_t i = 0; i < ARRAY_COUNT(functor_suffixes); i++) {
        size_t length = strlen(functor_suffixes[i]);
        if (word.size > length &&
            strncmp(word.data + word.size - length, functor_suffixes[i], length) == 0)
            word.size -= length;
    }
    return word;
}

const char *kernel_enum_value(struct span type, struct span digits)
{
    if (!kernel_word_matches(type, "ggml_type") ||
        !(kernel_word_matches(digits, "[0-9]") || kernel_word_matches(digits, "[0-9][0-9]")))
        return NULL;
    size_t value = 0;
    for (size_t i = 0; i < digits.size; i++)
        value = 10 * value + (size_t)(digits.data[i] - '0');
    return value < ARRAY_COUNT(ggml_types) ? ggml_types[value] : NULL;
}
