// Threads that each do 1,000 rounds of work, in the way that the first
// argument names. The second is their number, with the main thread.
//
//   join     a round is a store, clwb and sfence on the thread's own lines
//   once     the same, but only one round, which leaves the cost of starting
//   mutex    a round is arithmetic, and then a short critical section
//   held     the same, with the arithmetic inside the critical section
//   barrier  arithmetic only, which one thread at a time does between barriers
//   flag     each thread spins on a plain word until the one before it is done
//   pipe     the same, but it sleeps on a pipe

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "secnvm.h"

enum
{
    MostThreads = 8,
    Rounds = 1000,
};

static volatile long lines[MostThreads][64][8] __attribute__((aligned(4096)));
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t barrier;
static volatile long turn;
static long total;
static int pipes[MostThreads + 1][2];
static long count;
static int joinRounds = Rounds;

// Two instructions a step, and no access.
static void
compute(long steps)
{
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(steps));
}

static void *
join(void *me)
{
    for (int i = 0, rounds = joinRounds; i < rounds; i++) {
        volatile long *word = lines[(long)me][i & 63];
        *word += 1;
        secnvm_persist(word, 8);
    }
    return NULL;
}

static void *
lockBriefly(void *me)
{
    (void)me;
    for (int i = 0; i < Rounds; i++) {
        compute(1000);
        pthread_mutex_lock(&mutex);
        total++;
        pthread_mutex_unlock(&mutex);
    }
    return NULL;
}

static void *
holdLock(void *me)
{
    (void)me;
    for (int i = 0; i < Rounds; i++) {
        pthread_mutex_lock(&mutex);
        compute(1000);
        pthread_mutex_unlock(&mutex);
    }
    return NULL;
}

static void *
meetAtBarriers(void *me)
{
    for (long phase = 0; phase < count; phase++) {
        if (phase == (long)me)
            compute(1000 * Rounds);
        pthread_barrier_wait(&barrier);
    }
    return NULL;
}

static void *
spin(void *me)
{
    while (turn != (long)me)
        ;
    compute(1000 * Rounds);
    turn++;
    return NULL;
}

static void *
sleepOnPipe(void *me)
{
    char token = 0;
    if (me && read(pipes[(long)me][0], &token, 1) != 1)
        abort();
    compute(1000 * Rounds);
    if (write(pipes[(long)me + 1][1], &token, 1) != 1)
        abort();
    return NULL;
}

#define IS(name) (strcmp(argv[1], name) == 0)

int
main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    if (IS("once"))
        joinRounds = 1;
    void *(*work)(void *) = IS("join") || IS("once") ? join
                            : IS("mutex")            ? lockBriefly
                            : IS("held")             ? holdLock
                            : IS("barrier")          ? meetAtBarriers
                            : IS("flag")             ? spin
                                                     : sleepOnPipe;
    pthread_t threads[MostThreads];
    count = atol(argv[2]);
    pthread_barrier_init(&barrier, NULL, count);
    for (long i = 0; i <= count; i++) {
        if (pipe(pipes[i]) != 0)
            return 1;
    }
    secnvm_persistent(lines, sizeof lines);

    secnvm_region_begin();
    for (long i = 1; i < count; i++)
        pthread_create(&threads[i], NULL, work, (void *)i);
    work(NULL);
    for (long i = 1; i < count; i++)
        pthread_join(threads[i], NULL);
    secnvm_region_end();
    return work == lockBriefly && total != count * Rounds;
}
