/* A libcupti whose flush never returns, as when a signal has interrupted the holder of its lock.
 * The player's stand-in supplies its other functions. */
#include <cupti.h>
#include <unistd.h>

CUptiResult cuptiActivityFlushAll(uint32_t flag)
{
    (void)flag;
    for (;;)
        pause();
}
