// Each thread adds to a word 200 times, flushes it, and now and then fences.
//
//     flushes FLUSH [THREADS]
//
// FLUSH is n for none, w for clwb, o for clflushopt, f for clflush or l for a
// locked addition. On RISC-V, w is cbo.clean and o is cbo.flush. One thread
// goes through 64 lines. Several have a word each of the same line.

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "secnvm.h"

enum
{
    Passes = 200,
};

static volatile long lines[64][8] __attribute__((aligned(4096)));
static volatile long go, done[8];
static long threads;
static char kind;

#ifdef __riscv
#define CLEAN ".insn i 0x0f, 2, x0, %0, 1"
#define EVICT ".insn i 0x0f, 2, x0, %0, 2"
#define EVICT_IN_ORDER EVICT "; fence rw, rw"
#else
#define CLEAN "clwb (%0)"
#define EVICT "clflushopt (%0)"
#define EVICT_IN_ORDER "clflush (%0)"
#endif

static void
work(long me, char how, long spread)
{
    for (long i = 1; i <= Passes; i++) {
        volatile long *word = &lines[i & spread][me];
        if (how == 'l')
            __atomic_fetch_add(word, 1, __ATOMIC_SEQ_CST);
        else
            *word += 1;
        if (how == 'w')
            __asm__ volatile(CLEAN : : "r"(word) : "memory");
        else if (how == 'o')
            __asm__ volatile(EVICT : : "r"(word) : "memory");
        else if (how == 'f')
            __asm__ volatile(EVICT_IN_ORDER : : "r"(word) : "memory");
        if (i % (4 + me) == 0)
            secnvm_fence();
    }
}

static void *
follow(void *me)
{
    while (!go)
        ;
    work((long)me, kind, 0);
    done[(long)me] = 1;
    return NULL;
}

int
main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    kind = argv[1][0];
    threads = argc > 2 ? atol(argv[2]) : 1;
    lines[0][0] = 0;
    secnvm_persistent(lines, sizeof lines);
    pthread_t others[8];
    for (long i = 1; i < threads; i++) {
        if (pthread_create(&others[i], NULL, follow, (void *)i) != 0)
            return 3;
    }

    secnvm_region_begin();
    go = 1;
    work(0, kind, threads == 1 ? 63 : 0);
    for (long i = 1; i < threads; i++) {
        while (!done[i])
            ;
    }
    secnvm_region_end();

    for (long i = 0; i < threads; i++) {
        if (i > 0)
            pthread_join(others[i], NULL);
        long sum = 0;
        for (int line = 0; line < 64; line++)
            sum += lines[line][i];
        printf("%ld%c", sum, i + 1 < threads ? ' ' : '\n');
    }
    return 0;
}
