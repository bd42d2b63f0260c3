#include "model/step/find/nesting.h"

#include "model/step/find/words.h"

#include <stdlib.h>

enum {
    MAX_MICRO_BATCHES = 16,
    MAX_LAUNCH_BURST = 4096, /* of one or two kernels, before a sync */
    FEW_PARTS = 4,
    MIN_EVEN_WORDS = 8, /* fewer may be of even length by chance */
};

/* As a share of an inner word's GPU time: more than a logged metric, less than an optimizer. */
#define MIN_EXTRA_TIME 0.02

/* What is known of the words of an inner anchor, such as layers, which lie in the words of an outer
 * one, such as tokens. Those inner words are the outer word's parts, and together a series. */
struct level {
    double parts;   /* in a mean outer word */
    double series;  /* how many outer words there are */
    bool is_fixed;  /* most outer words have the same number of parts */
    bool is_random; /* that number is spread as if the outer anchor occurred by chance */

    bool is_outer_even, is_outer_awaited;

    struct turn word; /* a typical one */
    double variety;
    double coverage; /* the share of all weight that lies in words of about its weight */

    /* These hold for most words. */
    bool is_awaited, is_alike_in_role, is_alike_in_place;
    bool varies;  /* in its functions or its length */
    bool uploads; /* its own input */
    bool trains;  /* it has a backward pass and an optimizer's update */

    /* The extras are the work that an outer word has beside its parts. */
    bool has_extras, has_costly_extras, has_optimizer;
    double extra_variety;
    double extra_words; /* their weight, in inner words */
    bool has_wait;      /* an outer word spends a tenth of its time between its series of parts */
};

static void parts_count(struct level *level, struct anchor inner, struct anchor outer)
{
    outer = anchor_middle(outer, MAX_PROBES);
    size_t count = outer.count - 1, usual_count = 0;
    int64_t parts[MAX_PROBES];
    double sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        parts[i] = (int64_t)anchor_within(inner, anchor_word(outer, i)).count;
        sum += (double)parts[i];
        squares += (double)parts[i] * (double)parts[i];
    }
    qsort(parts, count, sizeof *parts, integer_compare);
    for (size_t i = 0; i < count; i++)
        usual_count += parts[i] == parts[count / 2];
    double mean = sum / (double)count;
    level->is_fixed = 4 * usual_count >= 3 * count;
    level->is_random =
        !level->is_fixed && squares / (double)count - mean * mean > 0.5 * mean * (mean - 1);
}

static void words_probe(struct level *level, struct symbols *symbols, const enum scope_role *roles,
                        struct anchor inner)
{
    inner = anchor_middle(inner, MAX_PROBES);
    double count = (double)(inner.count - 1), awaited = 0, in_role = 0, in_place = 0, same = 0;
    double uploading = 0, training = 0;
    uint64_t signature = turn_signature(symbols, BY_ROLE, level->word);
    for (size_t i = 0; i + 1 < inner.count; i++) {
        struct turn word = anchor_word(inner, i);
        awaited += events_have_sync(symbols->events, word);
        uploading += word_has_upload(symbols->events, word);
        training += word_has_role(symbols->events, roles, word, ROLE_BACKWARD) &&
                    word_has_role(symbols->events, roles, word, ROLE_OPTIMIZER);
        in_role += turns_likeness(symbols, BY_ROLE, word, level->word) >= 0.3;
        in_place += turns_likeness(symbols, BY_PLACE, word, level->word) >= 0.5;
        same += turn_signature(symbols, BY_ROLE, word) == signature &&
                turn_weight(symbols, word) == turn_weight(symbols, level->word);
    }
    level->is_awaited = awaited >= 0.8 * count;
    level->uploads = uploading >= 0.8 * count;
    level->trains = training >= 0.8 * count;
    level->is_alike_in_role = in_role >= 0.65 * count;
    level->is_alike_in_place = in_place >= 0.6 * count;
    level->varies = same < 0.5 * count;
}

/* By symbol, in how many of the words it occurs. The caller frees them. */
static uint32_t *words_count(const struct symbols *symbols, enum alphabet alphabet,
                             struct anchor anchor)
{
    uint32_t *counts = memory_array(symbols->count[alphabet], sizeof *counts);
    uint32_t *last_word = memory_array(symbols->count[alphabet], sizeof *last_word);
    for (uint32_t k = 1; k < anchor.count; k++)
        for (size_t i = anchor.at[k - 1]; i < anchor.at[k]; i++) {
            uint32_t symbol = symbol_at(symbols, alphabet, i);
            counts[symbol] += last_word[symbol] != k;
            last_word[symbol] = k;
        }
    free(last_word);
    return counts;
}

/* What an inner word has that a quarter of them lack. */
struct extras {
    double usual_ns, ns; /* the GPU time of its other kernels and replays, and of the extra ones */
    double variety;
    bool has_any, has_optimizer; /* copies count too */
};

struct symbol_counts {
    const struct symbols *symbols;
    const enum scope_role *roles;
    uint32_t *in_role, *in_function; /* words_count()'s */
    double usual_count;
};

static struct extras extras_find(const struct symbol_counts *counts, struct turn word)
{
    const struct symbols *symbols = counts->symbols;
    struct extras extras = {0};
    for (size_t i = word.first; i < word.end; i++) {
        extras.has_any |= event_is_work(symbols->events, i) &&
                          counts->in_role[symbol_at(symbols, BY_ROLE, i)] < counts->usual_count;
        if (!node_computes(event_node(symbols->events, i)))
            continue;
        double ns = events_gpu_ns(symbols->events, (struct turn){i, i + 1});
        bool is_extra =
            counts->in_function[symbol_at(symbols, BY_FUNCTION, i)] < counts->usual_count;
        *(is_extra ? &extras.ns : &extras.usual_ns) += ns;
        extras.variety += is_extra;
        extras.has_optimizer |=
            is_extra && counts->roles[symbols->events->items[i].node] == ROLE_OPTIMIZER;
    }
    return extras;
}

/* The word that holds what lies between two series: the one that leads into the first part, unless
 * the outer anchor lies within a series, and so a later word is far longer. */
static struct turn word_between_series(const struct symbols *symbols, struct anchor parts,
                                       size_t before, struct turn typical)
{
    struct turn between = {before, parts.at[0]};
    for (size_t i = 0; i + 1 < parts.count; i++)
        if (turn_weight(symbols, anchor_word(parts, i)) >
            2 * fmax(turn_weight(symbols, between), turn_weight(symbols, typical)))
            between = anchor_word(parts, i);
    return between;
}

/* Sets what `level` says of extras. They lie between two series, as a model's head does between its
 * layers. Work that differs within a series too, as routed experts do, is subtracted. */
static void extras_probe(struct level *level, const struct symbols *symbols,
                         const enum scope_role *roles, struct anchor inner, struct anchor outer)
{
    struct turn part = {outer.at[0], outer.at[outer.count - 1]};
    struct anchor probed = anchor_within(inner, part);
    if (probed.count < 2)
        return;
    struct symbol_counts counts = {symbols, roles, words_count(symbols, BY_ROLE, probed),
                                   words_count(symbols, BY_FUNCTION, probed),
                                   0.7 * (double)(probed.count - 1)};
    double series = (double)(outer.count - 1), with_any = 0, with_costly = 0;
    for (size_t i = 0; i + 1 < outer.count; i++) {
        struct anchor parts = anchor_within(inner, anchor_word(outer, i));
        size_t before = parts.at > inner.at ? parts.at[-1] : outer.at[i];
        if (parts.count < 2)
            continue;
        struct turn gap = word_between_series(symbols, parts, before, level->word);
        struct turn middle = anchor_word(parts, (parts.count - 1) / 2);
        if (middle.first == gap.first)
            middle = (struct turn){before, parts.at[0]};
        struct extras between = extras_find(&counts, gap), within = extras_find(&counts, middle);
        with_any += between.has_any && !within.has_any;
        with_costly +=
            between.ns > 0 && (between.ns - within.ns >= MIN_EXTRA_TIME * within.usual_ns ||
                               (level->varies && between.variety >= 2 && !level->is_fixed));
        level->extra_variety += fmax(between.variety - within.variety, 0) / series;
        level->has_optimizer |= between.has_optimizer;
    }
    free(counts.in_function);
    free(counts.in_role);
    level->has_extras = with_any >= 0.5 * series;
    level->has_costly_extras = with_costly >= 0.5 * series;
    level->extra_words =
        (turn_weight(symbols, part) / turn_weight(symbols, level->word) - (double)probed.count) /
        series;
}

/* Whether, in most outer words, one inner word takes far longer than the others. */
static bool waits_probe(const struct events *events, struct anchor inner, struct anchor outer)
{
    size_t count = 0;
    for (size_t i = 0; i + 1 < outer.count; i++) {
        struct turn series = anchor_word(outer, i);
        struct anchor parts = anchor_within(inner, series);
        if (parts.count == 0)
            continue;
        double all_ns = events_ns(events, series);
        double longest_ns =
            all_ns - events_ns(events, (struct turn){parts.at[0], parts.at[parts.count - 1]});
        count += longest_ns - all_ns / (double)parts.count >= 0.1 * all_ns;
    }
    return 2 * count > outer.count;
}

/* Awaited words are tokens, unless the host awaits a router in each layer. */
static bool awaited_words_are_layers(struct symbols *symbols, const struct level *level)
{
    bool has_scopes = node_marked_parent(event_node(symbols->events, level->word.first)) &&
                      word_is_compound(symbols, level->word);
    return level->has_costly_extras && level->parts <= MAX_LAYERS &&
           2 * level->series >= level->parts && !has_scopes &&
           (level->varies || word_is_transformer_layer(symbols, level->word));
}

/* Each outer word has the same number of parts: layers, micro-batches, or the tokens of requests of
 * one length. */
static bool fixed_parts_are_turns(struct symbols *symbols, const struct level *level)
{
    /* The parts run the same functions, but in different graphs or scopes, and always in one order.
     * They are layers, unless each is awaited and nothing else runs, as with batch sizes in
     * rotation. */
    if (!level->is_alike_in_place &&
        (!level->is_awaited || word_has_replay(symbols->events, level->word)))
        return level->is_awaited && !level->has_extras;

    bool is_compound = word_is_compound(symbols, level->word);
    if (!level->has_costly_extras)
        return level->is_awaited || is_compound ||
               !(level->has_wait || level->series >= 4 * level->parts ||
                 (level->variety <= 2 && level->parts <= MAX_LAUNCH_BURST));
    if (level->parts < FEW_PARTS + 0.5 || level->has_optimizer)
        return false;
    if (level->is_awaited)
        return !awaited_words_are_layers(symbols, level);
    if (word_is_transformer_layer(symbols, level->word))
        return false;
    if (is_compound)
        return level->extra_words > 2 ||
               (level->parts > MAX_MICRO_BATCHES + 0.5 && level->series < level->parts);
    return level->variety > 2 &&
           (level->parts > MAX_LAYERS ||
            (level->extra_words > 3 && level->parts > 4 * (level->series + 2)));
}

/* The number varies: the tokens of requests, the turns between rare events, or routed experts. */
static bool varying_parts_are_turns(struct symbols *symbols, const struct level *level)
{
    if (level->is_awaited)
        return !level->is_outer_even || level->parts > MAX_MICRO_BATCHES ||
               !awaited_words_are_layers(symbols, level);
    if (level->parts > 2 * MAX_LAYERS)
        return true;
    if (level->is_outer_even && (!level->is_alike_in_place ||
                                 (level->is_outer_awaited && level->parts <= MAX_MICRO_BATCHES)))
        return false;
    if (level->is_random || word_is_compound(symbols, level->word))
        return true;
    if (level->is_outer_awaited)
        return !level->has_costly_extras && level->variety > 2;
    return !level->has_costly_extras || level->extra_variety < level->variety;
}

/* For an `inner` that occurs less than twice as often as `outer`. It may also mark turns that lack
 * `outer`; or some turns may have it twice, so that it would cut them in two. */
static enum nesting completion_judge(struct symbols *symbols, struct anchor inner,
                                     struct anchor outer)
{
    double usual = turn_weight(symbols, anchor_quantile_word(symbols, outer, 0.25));
    size_t inner_short = anchor_count_words(symbols, inner, 0, 0.6 * usual);
    size_t outer_short = anchor_count_words(symbols, outer, 0, 0.6 * usual);
    if (inner_short <= outer_short + inner.count / 500)
        return NESTING_TURNS;

    /* Short turns of another kind are awaited, and leave the long ones whole. */
    size_t inner_long = anchor_count_words(symbols, inner, 0.9 * usual, INFINITY);
    size_t outer_long = anchor_count_words(symbols, outer, 0.9 * usual, INFINITY);
    struct turn word =
        anchor_quantile_word(symbols, inner, (double)inner_short / (double)(2 * inner.count));
    bool adds_turns = inner_long + 1 + inner_short / 8 >= outer_long &&
                      events_have_sync(symbols->events, word) &&
                      turn_compute_weight(symbols, word) >= fmax(3, usual / 20);
    return adds_turns ? NESTING_SHORT_TURNS : NESTING_NONE;
}

/* Where the host awaits only the outer words, eager inner words are turns only if each uploads its
 * own input, or if they are many, and either all alike or loops themselves. Layers that differ a
 * little are none of those. */
static bool sync_marks_turn(const struct symbols *symbols, const struct level *level)
{
    if (!level->is_outer_awaited || level->is_awaited ||
        (level->is_random && level->series >= MIN_EVEN_WORDS) ||
        word_has_replay(symbols->events, level->word) || level->uploads)
        return false;
    return level->parts < FEW_PARTS + 0.5 ||
           (level->varies && level->parts <= MAX_LAYERS && !word_is_compound(symbols, level->word));
}

enum nesting nesting_judge(struct symbols *symbols, const enum scope_role *roles,
                           struct anchor inner, struct anchor outer)
{
    const struct events *events = symbols->events;
    inner = anchor_within(inner, anchor_extent(outer));
    if (inner.count <= outer.count)
        return NESTING_NONE;
    struct turn outer_words = {outer.at[0], outer.at[outer.count - 1]};
    struct level level = {
        .parts = (double)anchor_within(inner, outer_words).count / (double)(outer.count - 1),
        .series = (double)(outer.count - 1),
        .word = anchor_quantile_word(symbols, inner, 0.5),
    };
    if (level.parts < 1.75)
        return completion_judge(symbols, inner, outer);

    double weight = turn_weight(symbols, level.word);
    double even = anchor_evenness(symbols, inner, 2);
    level.coverage =
        even * weight * (double)(inner.count - 1) / turn_weight(symbols, anchor_extent(outer));
    level.variety = turn_variety(symbols, level.word);
    if (level.variety == 0 && turn_variety(symbols, anchor_quantile_word(symbols, outer, 0.5)) > 0)
        return NESTING_NONE;
    if (weight == 0 || level.coverage < 0.1 || word_lies_in_layer(events, level.word))
        return NESTING_NONE;
    parts_count(&level, inner, outer);
    words_probe(&level, symbols, roles, inner);
    level.is_outer_even =
        outer.count > MIN_EVEN_WORDS && anchor_evenness(symbols, outer, 1.5) >= 0.85;
    level.is_outer_awaited = events_have_sync(events, anchor_quantile_word(symbols, outer, 0.5));
    /* Where the outer words are of even length, an inner anchor that occurs now more and now less
     * often in them is optional work, and no turn. */
    if (!level.is_fixed && level.is_outer_even &&
        (level.is_random || level.parts < FEW_PARTS || anchor_evenness(symbols, inner, 1.5) < 0.8))
        return NESTING_NONE;
    if (level.is_random && level.is_awaited && level.variety >= 2)
        return NESTING_TURNS;
    if (even < 0.65 || !level.is_alike_in_role || (level.coverage < 0.3 && !level.is_awaited))
        return NESTING_NONE;

    /* A backward pass and an update make a training step, however rarely the host awaits one. */
    if (level.trains && level.is_alike_in_place)
        return NESTING_TURNS;
    if (sync_marks_turn(symbols, &level))
        return NESTING_NONE;

    struct anchor probed = anchor_middle(outer, MAX_PROBES / 4);
    extras_probe(&level, symbols, roles, inner, probed);
    level.has_wait = waits_probe(events, inner, probed);
    if (level.is_fixed ? fixed_parts_are_turns(symbols, &level)
                       : varying_parts_are_turns(symbols, &level))
        return NESTING_TURNS;
    return level.coverage >= 0.6 ? NESTING_PARTS : NESTING_NONE;
}
