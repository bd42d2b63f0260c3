/* Plays an imported file into a sink that checks what the builder relies on. */
#ifndef TESTS_FUZZ_PLAYBACK_CHECK_H
#define TESTS_FUZZ_PLAYBACK_CHECK_H

#include "fuzz.h"
#include "import/foreign.h"
#include "import/playback.h"

struct played {
    int64_t time_ns, end_ns;
    size_t open_ranges, record_count;
};

static inline void event_check(void *state, struct producer *producer, const struct event *event)
{
    struct played *played = state;
    require(producer && event->time_ns >= played->time_ns && event->time_ns <= played->end_ns);
    played->time_ns = event->time_ns;
    played->open_ranges += event->kind == EVENT_RANGE_PUSH;
    if (event->kind == EVENT_RANGE_POP)
        require(played->open_ranges-- > 0);
    if (event->kind == EVENT_HOST_CALL)
        require(event->call.start_ns <= event->time_ns);
    if (event->kind == EVENT_RECORDS) {
        const struct record *record = event_tail(event);
        require(record->start_ns <= record->end_ns && record->end_ns <= played->end_ns);
        played->record_count++;
    }
}

/* Frees the file. */
static inline void playback_check(struct foreign_file *file, bool was_read)
{
    foreign_keep_gpu_processes(file);
    for (size_t i = 0; was_read && i < file->process_count; i++) {
        struct playback_times times = playback_times_of(file->processes[i]);
        struct played played = {times.start_ns, times.end_ns};
        struct sink sink = {event_check, &played};
        playback_run(file->processes[i], &sink);
        require(played.record_count == file->processes[i]->record_count);
        free(sink.event);
    }
    foreign_free(file);
}

#endif
