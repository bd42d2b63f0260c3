#include "base/progress.h"

#include "base/units.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

enum {
    FIRST_DELAY_MS = 1000,
    REDRAW_MS = 200
};

static int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

struct progress progress_begin(const char *activity, int64_t total)
{
    return (struct progress){
        .activity = activity,
        .total = total,
        .due_ms = now_ms() + FIRST_DELAY_MS,
        .enabled = isatty(STDERR_FILENO),
    };
}

void progress_update(struct progress *progress, int64_t done)
{
    if (!progress->enabled || now_ms() < progress->due_ms)
        return;
    struct quantity amount = progress->total > 0
                                 ? percent_text((double)done / (double)progress->total)
                                 : count_text(done);
    fprintf(stderr, ERASE_LINE "graphexport: %s: %s", progress->activity, amount.text);
    progress->due_ms = now_ms() + REDRAW_MS;
    progress->drawn = true;
}

void progress_end(struct progress *progress)
{
    if (progress->drawn)
        fputs(ERASE_LINE, stderr);
    progress->drawn = false;
}
