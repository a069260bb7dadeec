// Adds to random lines of 1 MiB. Now and then a load passes the store that it
// depends on, which trains gem5's predictor of memory dependences.

#include <stdlib.h>

#include "secnvm.h"

static volatile long lines[16384][8] __attribute__((aligned(4096)));

int
main(int argc, char **argv)
{
    const int count = argc > 1 ? atoi(argv[1]) : 0;
    for (int i = 0; i < 16384; i += 64)
        lines[i][0] = 0;
    secnvm_region_begin();
    unsigned state = 1;
    for (int i = 0; i < count; i++) {
        state = state * 1103515245 + 12345;
        lines[state >> 12 & 16383][0] += i;
    }
    secnvm_region_end();
    return 0;
}
