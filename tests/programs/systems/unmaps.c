// Frees pages below others that it still needs, and sums those in its region.

#include <stdio.h>
#include <sys/mman.h>

#include "secnvm.h"

enum
{
    Pages = 64,
    Words = 512,
};

static volatile long *
filled(void)
{
    volatile long *words =
        mmap(NULL, sizeof(long) * Pages * Words, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (long page = 0; page < Pages; page++)
        words[page * Words] = page + 1;
    return words;
}

int
main(void)
{
    volatile long *freed = filled(), *kept = filled();
    munmap((void *)freed, sizeof(long) * Pages * Words);
    secnvm_region_begin();
    long sum = 0;
    for (long page = 0; page < Pages; page++)
        sum += kept[page * Words]++;
    secnvm_region_end();
    printf("%ld\n", sum);
    return 0;
}
