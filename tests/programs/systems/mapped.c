// Makes 257 stores, each with a fence, to 256 lines that the script has mapped
// and a system call has filled. It exits with 0 if it reads back the last.

#include <fcntl.h>
#include <unistd.h>

#include "secnvm.h"

int
main(void)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    volatile long *words = (long *)0x20000000;
    if (read(open("/dev/zero", O_RDONLY), (void *)words, 1 << 14) < 0)
        return 2;
    secnvm_persistent(words, 1 << 14);
    secnvm_region_begin();
    for (long i = 0; i < 256; i++) {
        words[i * 8] = i;
        secnvm_fence();
    }
    words[8] = 42;
    __asm__ volatile("clwb %0" : : "m"(words[8]) : "memory");
    secnvm_fence();
    const long loaded = words[8];
    secnvm_region_end();
    return loaded != 42;
}
