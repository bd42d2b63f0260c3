#include "model/layers/places.h"

#include "model/layers/cuts.h"
#include "model/layers/stack.h"

#include <stdlib.h>

enum {
    MAX_STACKS = 12 /* of one pass */
};

/* Of a pass's products: what each stack must hold, and all of them. */
static const double min_stack_share = 0.1, min_total_share = 0.6;

/* One run of the network, perhaps with its backward pass. */
struct pass {
    const struct work_item *sequence;
    size_t products;
    struct layer_stack stacks[MAX_STACKS];
    size_t stack_count;
};

static size_t stack_products(const struct pass *pass, const struct layer_stack *stack)
{
    return work_count(pass->sequence, stack_range(stack), WORK_PRODUCT);
}

/* In order. Each stack takes its share of the products, which bounds the recursion. */
static void stacks_add(struct pass *pass, struct work_range range)
{
    double min_products = fmax(min_stack_share * (double)pass->products, 4);
    if ((double)work_count(pass->sequence, range, WORK_PRODUCT) < min_products)
        return;
    struct layer_stack stack = stack_find(pass->sequence, range);
    if (stack.count == 0 || (double)stack_products(pass, &stack) < min_products) {
        free(stack.cuts);
        return;
    }
    stacks_add(pass, (struct work_range){range.first, stack.cuts[0]});
    pass->stacks[pass->stack_count++] = stack;
    stacks_add(pass, (struct work_range){stack.cuts[stack.count], range.end});
}

/* Its kernels say so, or it has the two products that each of the forward pass's needs. */
static bool is_backward(const struct pass *pass, const struct layer_stack *stack)
{
    return work_count(pass->sequence, stack_range(stack), WORK_BACKWARD) >= stack->count ||
           (stack > pass->stacks && stack[-1].count == stack->count &&
            10 * stack_products(pass, stack) >= 19 * stack_products(pass, stack - 1));
}

static void layer_fill(const struct work_item *sequence, struct work_range layer,
                       struct layer_place place, bool may_split, struct layer_place *places)
{
    size_t ffn = may_split ? ffn_start(sequence, layer) : layer.end;
    for (size_t i = layer.first; i < layer.end; i++) {
        places[i] = place;
        places[i].part = ffn == layer.end ? PART_NONE : i < ffn ? PART_ATTENTION : PART_FFN;
    }
}

/* Forward stacks count up from 0. Backward ones count down again, if they have as many layers. */
static size_t pass_number(const struct pass *pass, uint32_t *last_stack, struct layer_place *places)
{
    size_t forward_stacks = 0, forward = 0, backward = 0, products = 0;
    while (forward_stacks < pass->stack_count && !is_backward(pass, &pass->stacks[forward_stacks]))
        forward += pass->stacks[forward_stacks++].count;
    size_t all_stacks = forward_stacks;
    while (all_stacks < pass->stack_count && backward < forward)
        backward += pass->stacks[all_stacks++].count;
    for (size_t i = 0; i < pass->stack_count; i++)
        products += stack_products(pass, &pass->stacks[i]);
    if (forward == 0 || (double)products < min_total_share * (double)pass->products)
        return 0;

    uint32_t layer = 0;
    for (size_t i = 0; i < (backward == forward ? all_stacks : forward_stacks); i++) {
        bool is_forward = i < forward_stacks;
        ++*last_stack;
        for (size_t k = 0; k < pass->stacks[i].count; k++)
            layer_fill(pass->sequence, stack_layer(&pass->stacks[i], k),
                       (struct layer_place){*last_stack, is_forward ? layer++ : --layer},
                       is_forward, places);
    }
    return forward;
}

static size_t pass_fill(const struct work_item *sequence, struct work_range range,
                        uint32_t *last_stack, struct layer_place *places)
{
    struct pass pass = {sequence, work_count(sequence, range, WORK_PRODUCT)};
    stacks_add(&pass, range);
    size_t layer_count = pass_number(&pass, last_stack, places);
    for (size_t i = 0; i < pass.stack_count; i++)
        free(pass.stacks[i].cuts);
    return layer_count;
}

/* The position of the next work after `position` that is the same; `count` if there is none. */
static size_t same_work_next(const struct work_item *sequence, size_t count, size_t position)
{
    uint64_t key = sequence[position].keys[KEY_FUNCTION_AND_SHAPE];
    while (++position < count && sequence[position].keys[KEY_FUNCTION_AND_SHAPE] != key)
        continue;
    return position;
}

/* Of the work up to the first product, such as the embedding's, that which recurs latest but
 * leaves room for a second pass; `count` if there is none. */
static size_t pass_marker(const struct work_item *sequence, size_t count)
{
    size_t end = work_find(sequence, (struct work_range){0, count}, WORK_PRODUCT) + 1;
    size_t all = work_count(sequence, (struct work_range){0, count}, WORK_PRODUCT);
    size_t marker = count, most = 0;
    for (size_t i = end > MAX_PROLOGUE ? end - MAX_PROLOGUE : 0; i < end && i < count; i++) {
        struct work_range pass = {i, same_work_next(sequence, count, i)};
        size_t products = work_count(sequence, pass, WORK_PRODUCT);
        if (products > most && 3 * products <= 2 * all) {
            marker = i;
            most = products;
        }
    }
    return marker;
}

/* A step may run the network several times, as gradient accumulation does. 0 unless those passes
 * have like sizes, the same number of layers, and each an output that no layer holds. */
static size_t passes_fill(const struct work_item *sequence, size_t count,
                          struct layer_place *places)
{
    size_t layer_count = 0, first_products = 0;
    uint32_t last_stack = 0;
    for (struct work_range pass = {pass_marker(sequence, count)}; pass.first < count;
         pass.first = pass.end) {
        pass.end = same_work_next(sequence, count, pass.first);
        size_t products = work_count(sequence, pass, WORK_PRODUCT);
        first_products = first_products ? first_products : products;
        if (2 * products < first_products || products > 2 * first_products)
            return 0;
        size_t found = pass_fill(sequence, pass, &last_stack, places);
        if (found == 0 || (layer_count > 0 && found != layer_count) || places[pass.end - 1].stack)
            return 0;
        layer_count = found;
    }
    return layer_count;
}

size_t layer_places_find(const struct work_item *sequence, size_t count, struct layer_place *places)
{
    memset(places, 0, count * sizeof *places);
    size_t layer_count = passes_fill(sequence, count, places);
    if (layer_count > 0)
        return layer_count;
    memset(places, 0, count * sizeof *places);
    return pass_fill(sequence, (struct work_range){0, count}, &(uint32_t){0}, places);
}
