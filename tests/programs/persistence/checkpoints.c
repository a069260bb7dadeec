// Computes, and twice writes all lines of a mapped file and makes them
// durable: with msync, or with an argument by a flush of each and a fence.
// It keeps a count in memory throughout, as most programs do.

#include <secnvm.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum
{
    Lines = 1024,
    Bytes = 64 * Lines,
};

static void
compute(unsigned passes)
{
    volatile unsigned count = 0;
    while (count < passes)
        count++;
}

int
main(int argc, char **argv __attribute__((unused)))
{
    FILE *file = fopen("checkpoints.bin", "w+");
    if (!file || ftruncate(fileno(file), Bytes) != 0)
        return 1;
    char *table =
        mmap(NULL, Bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(file), 0);
    int failed = 0;
    secnvm_region_begin();
    for (int round = 1; round <= 2; round++) {
        compute(40000);
        for (int at = 0; at < Bytes; at += 64)
            table[at] = 1;
        compute(10000);
        if (argc > 1)
            secnvm_persist(table, Bytes);
        else
            failed |= msync(table, Bytes, MS_SYNC);
        compute(60000);
    }
    secnvm_region_end();
    return failed;
}
