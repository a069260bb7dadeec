// Marks a region and persistent ranges, with stores that can be counted.
//
//     marked MODE
//
// It prints a line before its region and one after. Before the region it reads
// four bytes of its input, and after it four more.

#include <fcntl.h>
#include <secnvm.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define COUNT 300

static volatile long pool[3][512] __attribute__((aligned(4096)));

#define FLUSH_AND_FENCE(instruction)                                          \
    for (long i = 0; i < COUNT; i++) {                                        \
        pool[0][i % 8 * 8] = i;                                               \
        pool[0][64 + i % 8 * 8] = i;                                          \
        __asm__ volatile(instruction " %0;" instruction " %1; sfence"         \
                         : "+m"(pool[0][i % 8 * 8]),                          \
                           "+m"(pool[0][64 + i % 8 * 8]));                    \
    }

int
main(int argc, char **argv)
{
    const char mode = argc > 1 ? argv[1][0] : '?';
    char text[9] = "........";
    if (read(0, text, 4) < 0 || write(1, "before\n", 7) != 7)
        return 1;
    if (mode == 'n') // It never reaches its region.
        return 0;
    if (mode == 'f' && open(argv[2], O_WRONLY | O_CREAT | O_TRUNC, 0600) < 0)
        return 1;
    if (mode == 'd' && mkdir(argv[2], 0700) < 0)
        return 1;
    if (mode == 'i' && open(argv[2], O_RDONLY) < 0)
        return 1;

    secnvm_persistent(pool[0], 2 * sizeof pool[0]);
    secnvm_volatile(pool[1], sizeof pool[1]);
    secnvm_persist(pool[0], 8);
    secnvm_region_begin();
    if (mode == 'w') {
        FLUSH_AND_FENCE("clwb")
    } else if (mode == 'o') {
        FLUSH_AND_FENCE("clflushopt")
    } else if (mode == 'h') {
        for (long i = 0; i < COUNT; i++) {
            pool[0][i] = i;
            secnvm_persist(&pool[0][i], sizeof(long));
        }
    } else {
        // Of each three stores, one is in a range that is still marked.
        for (long i = 0; i < COUNT; i++)
            pool[0][i] = pool[1][i] = pool[2][i] = i;
    }
    secnvm_region_end();

    long sum = 0;
    for (int i = 0; i < 512; i++)
        sum += pool[0][i]++;
    if (read(0, text + 4, 4) < 0)
        return 1;
    printf("after %ld %s\n", sum, text);
    return 0;
}
