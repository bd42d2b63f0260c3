/* A stand-in for the driver, whose calls each sleep through `signal_count` signals. */

#include <unistd.h>

void cuLaunchKernel(int signal_count);
void cuStreamSynchronize(int signal_count);
void cuWithFalseUnwindTable(int signal_count);

void cuLaunchKernel(int signal_count)
{
    for (int i = 0; i < signal_count; i++)
        pause();
}

void cuStreamSynchronize(int signal_count)
{
    while (signal_count-- > 0)
        pause();
}

void cuWithFalseUnwindTable(int signal_count)
{
    for (int i = 0; i < signal_count; i++) {
        __asm__ volatile(".cfi_escape 0x0f, 1, 0x30" ::: "memory"); /* the frame is at address 0 */
        pause();
    }
}
