// A region with two phases, long enough to be sampled. Each pass makes one
// persistent store: first to a few lines, then all over 256 KiB. Every eighth
// pass flushes its line and fences.
//
//     phases [ARG]
//
// With an argument it exits inside the region.

#include <secnvm.h>
#include <stdio.h>

#define PASSES 16000

static volatile long pool[4096][8] __attribute__((aligned(4096)));

int
main(int argc, char **argv __attribute__((unused)))
{
    unsigned random = 1;
    long sum = 0;
    secnvm_persistent(pool, sizeof pool);
    secnvm_region_begin();
    for (unsigned pass = 0; pass < PASSES; pass++) {
        random = random * 1103515245 + 12345;
        volatile long *line =
            pool[(random >> 12) % (pass < PASSES / 2 ? 256 : 4096)];
        sum += ++*line;
        if (pass % 8 == 0)
            secnvm_persist(line, sizeof *line);
    }
    if (argc > 1)
        return 0;
    secnvm_region_end();
    printf("%ld\n", sum);
    return 0;
}
