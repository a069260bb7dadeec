// Makes an access meet a flush of its line. It exits with 0 only if it reads
// back what it wrote. The argument is one of:
//
//   stream    a load follows a store that waits behind a streamed line's fence
//   lock      a second thread adds to the line with a locked instruction
//   prefetch  a second thread prefetches the line

#include <immintrin.h>
#include <pthread.h>
#include <string.h>

#include "secnvm.h"

enum
{
    Passes = 100,
};

static volatile long line[8] __attribute__((aligned(64)));
static long long streamed[8] __attribute__((aligned(64)));
static volatile long stop __attribute__((aligned(64)));

static int
stream(void)
{
    long sum = 0;
    for (long i = 1; i <= Passes; i++) {
        _mm_stream_si64(streamed, i);
        secnvm_fence();
        line[0] = i;
        // In some passes the address comes just after the store has left.
        long zero = 0;
        for (long step = 0; step < i; step++)
            __asm__ volatile("imul %0, %0" : "+r"(zero) : : "memory");
        sum += line[zero];
    }
    return sum != Passes * (Passes + 1) / 2;
}

static void *
lock(void *count)
{
    for (; !stop; ++*(long *)count)
        __atomic_fetch_add(&line[1], 1, __ATOMIC_SEQ_CST);
    return NULL;
}

static void *
prefetch(void *count)
{
    (void)count;
    while (!stop)
        __builtin_prefetch((const void *)line);
    return NULL;
}

static int
flushBeside(void *(*other)(void *))
{
    pthread_t thread;
    long count = 0;
    if (pthread_create(&thread, NULL, other, &count) != 0)
        return 3;
    for (long i = 0; i < Passes; i++) {
        line[0] += 1;
        // Each pass meets the other thread at another point.
        for (volatile long wait = 0; wait < i % 16; wait++)
            ;
        if (i % 2)
            __asm__ volatile("clwb %0; sfence" : "+m"(line[0]));
        else
            __asm__ volatile("clflushopt %0; sfence" : "+m"(line[0]));
    }
    stop = 1;
    pthread_join(thread, NULL);
    return line[0] != Passes || line[1] != count;
}

int
main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    secnvm_persistent(line, sizeof line);
    secnvm_persistent(streamed, sizeof streamed);
    secnvm_region_begin();
    const int failed =
        strcmp(argv[1], "stream") == 0
            ? stream()
            : flushBeside(strcmp(argv[1], "lock") ? prefetch : lock);
    secnvm_region_end();
    return failed;
}
