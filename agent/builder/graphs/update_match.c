#include "builder/graphs/update_match.h"

struct pairing {
    const struct plan *old, *new;
    uint32_t *partners; /* of each new slot, or NO_INDEX */
    bool *is_taken;     /* each old slot */
    ARRAY(struct pair) implied;
};

static bool pair_one(struct pairing *pairing, struct pair pair)
{
    if (pairing->partners[pair.new_slot] == pair.old_slot)
        return true;
    const struct slot *old = &pairing->old->slots[pair.old_slot];
    const struct slot *new = &pairing->new->slots[pair.new_slot];
    if (pairing->partners[pair.new_slot] != NO_INDEX || pairing->is_taken[pair.old_slot] ||
        old->operation.kind != new->operation.kind || old->edge_count != new->edge_count ||
        old->owned_count != new->owned_count)
        return false;

    pairing->partners[pair.new_slot] = pair.old_slot;
    pairing->is_taken[pair.old_slot] = true;
    for (uint32_t i = 0; i < new->edge_count; i++)
        APPEND(pairing->implied) = (struct pair){pairing->old->edges[old->first_edge + i].from,
                                                 pairing->new->edges[new->first_edge + i].from};
    if (old->owner != NO_INDEX && new->owner != NO_INDEX)
        APPEND(pairing->implied) = (struct pair){old->owner, new->owner};
    return true;
}

static bool pair_with_ancestors(struct pairing *pairing, struct pair pair)
{
    APPEND(pairing->implied) = pair;
    while (pairing->implied.count)
        if (!pair_one(pairing, pairing->implied.items[--pairing->implied.count]))
            return false;
    return true;
}

/* Pairs the `count` slots from `first` in each plan, which are one owner's. */
static bool pair_sinks(struct pairing *pairing, struct pair first, uint32_t count)
{
    uint32_t old = first.old_slot, old_end = old + count;
    for (uint32_t new = first.new_slot; new < first.new_slot + count; new ++) {
        if (!pairing->new->slots[new].is_sink || pairing->partners[new] != NO_INDEX)
            continue;
        while (old < old_end && (!pairing->old->slots[old].is_sink || pairing->is_taken[old]))
            old++;
        if (old == old_end || !pair_with_ancestors(pairing, (struct pair){old, new}))
            return false;
    }
    return true;
}

static bool pair_all(struct pairing *pairing, uint32_t owner, const struct pair *announced,
                     size_t announced_count)
{
    const struct plan *old = pairing->old, *new = pairing->new;
    uint32_t first = owner == NO_INDEX ? 0 : old->slots[owner].first_owned;
    uint32_t count = owner == NO_INDEX ? old->top_count : old->slots[owner].owned_count;
    if (count != new->top_count)
        return false;
    for (size_t i = 0; i < announced_count; i++)
        if (!pair_with_ancestors(pairing, announced[i]))
            return false;
    if (!pair_sinks(pairing, (struct pair){first, 0}, count))
        return false;

    for (uint32_t i = 0; i < new->slot_count; i++) {
        const struct slot *slot = &new->slots[i];
        if (pairing->partners[i] == NO_INDEX)
            return false;
        struct pair owned = {old->slots[pairing->partners[i]].first_owned, slot->first_owned};
        if (!pair_sinks(pairing, owned, slot->owned_count))
            return false;
    }
    return true;
}

bool pairing_apply(struct plan *plan, uint32_t owner, const struct plan *update,
                   const struct pair *announced, size_t announced_count)
{
    struct pairing pairing = {
        .old = plan,
        .new = update,
        .partners = memory_new(update->slot_count * sizeof *pairing.partners),
        .is_taken = memory_new(plan->slot_count * sizeof *pairing.is_taken),
    };
    for (uint32_t i = 0; i < update->slot_count; i++)
        pairing.partners[i] = NO_INDEX;

    bool is_paired = pair_all(&pairing, owner, announced, announced_count);
    for (uint32_t i = 0; is_paired && i < update->slot_count; i++) {
        struct slot *slot = &plan->slots[pairing.partners[i]];
        struct run *before = slot->run;
        slot->operation = update->slots[i].operation;
        slot->function = update->slots[i].function;
        slot->run = run_hold(update->slots[i].run);
        run_release(before);
    }
    free(pairing.partners);
    free(pairing.is_taken);
    free(pairing.implied.items);
    return is_paired;
}
