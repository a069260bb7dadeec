// Makes 10 stores to marked memory and 5 to other memory in its region, and
// more outside it. Given an argument, it never begins the region.

#include <stdio.h>

#include "secnvm.h"

static volatile long pool[24];

static void
fill(int first, int last)
{
    for (int i = first; i < last; i++)
        pool[i] = i;
}

int
main(int argc, char **argv)
{
    (void)argv;
    secnvm_persistent(pool, 12 * sizeof(long));
    fill(0, 24);
    if (argc > 1)
        return 0;
    secnvm_region_begin();
    fill(0, 8);
    secnvm_volatile(pool + 10, 2 * sizeof(long));
    fill(8, 15);
    secnvm_region_end();
    fill(0, 24);
    puts("finished");
    return 0;
}
