#include "analysis/ranks/comparability.h"

#include "base/units.h"
#include "model/step/data_loss.h"

#include <math.h>
#include <string.h>

/* Ranks whose numbers of steps differ by more than this part did not run the same ones. */
#define MAX_COUNT_DIFFERENCE 0.05

/* Ways of recording that matter only where two ranks differ in them. */
static const struct {
    const char *code, *clause;
} notes[] = {
    {"paused", "was paused"},
    {"late_start", "was traced from after CUDA's start"},
    {"no_ranges", "has no ranges"},
};

/* Dropping old runs leaves the later steps whole. */
static bool is_harmful_loss(const struct diagnostic *diagnostic)
{
    return diagnostic_is_data_loss(diagnostic) && strcmp(diagnostic->code, "runs_dropped") != 0;
}

void recording_read(struct rank *rank, const struct step_profile *profile, struct arena *arena)
{
    const struct trace *trace = profile->steps->trace;
    const char *mode = trace_meta(trace, "mode");
    struct recording *recording = &rank->recording;
    recording->mode = arena_text(arena, mode ? mode : "full");
    recording->is_complete = trace->complete;
    for (size_t i = 0; i < trace->diagnostic_count && !recording->loss; i++)
        if (is_harmful_loss(&trace->diagnostics[i]))
            recording->loss = arena_text(arena, trace->diagnostics[i].code);
    for (size_t i = 0; i < ARRAY_COUNT(notes); i++)
        if (trace_diagnostic(trace, notes[i].code))
            recording->notes |= 1U << i;
    recording->has_untimed_work = profile->has_untimed_work;
    recording->is_stalled = step_profile_is_stalled(profile);
}

bool recording_lacks_data(const struct rank *rank)
{
    const struct recording *recording = &rank->recording;
    return recording->loss || recording->has_untimed_work || !recording->is_complete;
}

static const char *loss_or_note_describe(const struct rank *rank, const struct rank *other,
                                         struct arena *arena)
{
    const struct rank *loser = rank->recording.loss ? rank : other;
    if (loser->recording.loss)
        return arena_format(arena, "%s lost data [%s]", loser->label, loser->recording.loss);
    for (size_t i = 0; i < ARRAY_COUNT(notes); i++) {
        bool is_own = rank->recording.notes & 1U << i;
        if ((rank->recording.notes ^ other->recording.notes) & 1U << i)
            return arena_format(arena, "%s %s, unlike %s", (is_own ? rank : other)->label,
                                notes[i].clause, (is_own ? other : rank)->label);
    }
    return NULL;
}

static const char *incomplete_describe(const struct rank *rank, const struct rank *other,
                                       struct arena *arena)
{
    const struct rank *cut = rank->recording.is_complete ? other : rank;
    return cut->recording.is_complete
               ? NULL
               : arena_format(arena, "the trace of %s is incomplete", cut->label);
}

const char *comparability_warning_of_graphs(const struct rank *rank, const struct rank *other,
                                            struct arena *arena)
{
    const char *warning = loss_or_note_describe(rank, other, arena);
    return warning ? warning : incomplete_describe(rank, other, arena);
}

const char *comparability_warning_of_times(const struct rank *rank, const struct rank *other,
                                           double lag_share, struct arena *arena)
{
    if (strcmp(rank->recording.mode, other->recording.mode) != 0)
        return arena_format(arena, "%s was recorded in the mode %s, and %s in %s", rank->label,
                            rank->recording.mode, other->label, other->recording.mode);
    const char *warning = loss_or_note_describe(rank, other, arena);
    if (warning)
        return warning;
    const struct rank *untimed = rank->recording.has_untimed_work ? rank : other;
    if (untimed->recording.has_untimed_work)
        return arena_format(arena, "some work of %s was never timed", untimed->label);

    int64_t count = rank->step_count + rank->left_out_count;
    int64_t other_count = other->step_count + other->left_out_count;
    double fewer = fmin((double)count, (double)other_count);
    double more = fmax((double)count, (double)other_count);
    if (more - fewer > MAX_COUNT_DIFFERENCE * more)
        return arena_format(arena, "%s has %s step%s, and %s has %s", rank->label,
                            count_text(count).text, plural(count), other->label,
                            count_text(other_count).text);
    /* A step that was cut off may still count, and then adds too little to the mean. */
    return 1 / fewer > lag_share / 2 ? incomplete_describe(rank, other, arena) : NULL;
}
