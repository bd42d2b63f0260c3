#include "model/layers/work.h"

#include "base/hash.h"
#include "common/text.h"
#include "trace/signature.h"

unsigned op_traits(const struct node *node)
{
    static const struct {
        const char *op;
        unsigned traits;
    } ops[] = {
        {"Elementwise", WORK_ELEMENTWISE},
        {"Matmul", WORK_PRODUCT},
        {"Conv", WORK_PRODUCT | WORK_CONV},
        {"Attention", WORK_PRODUCT | WORK_ATTENTION},
        {"Softmax", WORK_SOFTMAX},
        {"Norm", WORK_NORM},
        {"Reduce", WORK_REDUCE},
        {"Index", WORK_INDEX},
        {"AsType", WORK_CAST},
    };
    /* cuBLAS's product of two vectors, of which a solver has many, applies no weights. */
    if (node->kernel && starts_with(node->kernel->function->base_name, "dot_kernel"))
        return 0;
    for (size_t i = 0; node->kernel && node->op && i < ARRAY_COUNT(ops); i++)
        if (strcmp(node->op, ops[i].op) == 0)
            return ops[i].traits;
    return 0;
}

static bool names_backward_pass(const char *name)
{
    static const char *const words[] = {"backward", "Backward", "bwd",  "bprop",
                                        "_grad",    "dgrad",    "wgrad"};
    for (size_t i = 0; i < ARRAY_COUNT(words); i++)
        if (strstr(name, words[i]))
            return true;
    return false;
}

struct work_item work_of(const struct node *node)
{
    uint64_t function = work_identity(node), shape = work_shape(node);
    uint64_t op = node->op && *node->op ? hash_text(0, node->op) : function;
    return (struct work_item){
        .keys = {op, hash_number(op, shape), function, hash_number(function, shape)},
        .traits = op_traits(node) | (names_backward_pass(node->name) ? WORK_BACKWARD : 0),
    };
}

void inputs_mark(struct work_item *sequence, size_t count)
{
    struct work_range all = {0, count};
    size_t attentions = work_count(sequence, all, WORK_ATTENTION);
    size_t end = work_find(sequence, all, WORK_PRODUCT | WORK_NORM);
    for (size_t first = end > MAX_PROLOGUE ? end - MAX_PROLOGUE : 0; first < end; first++) {
        if (!(sequence[first].traits & WORK_INDEX))
            continue;
        uint64_t key = sequence[first].keys[KEY_FUNCTION];
        size_t later_count = 0;
        for (size_t i = end; i < count; i++)
            later_count += sequence[i].keys[KEY_FUNCTION] == key;
        bool has_choice = false; /* of a token, since the last product */
        for (size_t i = end; i < count && 2 * later_count < attentions; i++) {
            if (sequence[i].traits & (WORK_PRODUCT | WORK_REDUCE | WORK_SOFTMAX))
                has_choice = !(sequence[i].traits & WORK_PRODUCT);
            if (has_choice && sequence[i].keys[KEY_FUNCTION] == key)
                sequence[i].traits |= WORK_INPUT;
        }
    }
}

size_t work_count(const struct work_item *sequence, struct work_range range, unsigned traits)
{
    size_t count = 0;
    for (size_t i = range.first; i < range.end; i++)
        count += (sequence[i].traits & traits) != 0;
    return count;
}

size_t work_find(const struct work_item *sequence, struct work_range range, unsigned traits)
{
    size_t position = range.first;
    while (position < range.end && !(sequence[position].traits & traits))
        position++;
    return position;
}
