// Threads that add to one counter under a shared lock.
//
//     threads COUNT [stack]
//
// The main thread is one of the COUNT. The region begins when the others
// exist. With `stack`, they store only to their own stacks, with no lock.

#include <pthread.h>
#include <secnvm.h>
#include <stdio.h>
#include <stdlib.h>

#define PASSES 100
#define STACK_STORES 2000

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t start;
static volatile long total;
static volatile long history[4 * PASSES];
static int onStack;

static void *
work(void *number)
{
    if (number)
        pthread_barrier_wait(&start);
    volatile long local[8];
    for (long i = 0; onStack && i < STACK_STORES; i++)
        local[i % 8] = i;
    for (long i = 0; !onStack && i < PASSES; i++) {
        pthread_mutex_lock(&lock);
        history[total] = (long)number + 1;
        total++;
        secnvm_persist(&total, sizeof total);
        pthread_mutex_unlock(&lock);
    }
    return onStack && local[0] < 0 ? number : NULL;
}

int
main(int argc, char **argv)
{
    const long count = argc > 1 ? atol(argv[1]) : 0;
    if (count < 1 || count > 8)
        return 2;
    onStack = argc > 2;
    pthread_t others[8];
    pthread_barrier_init(&start, NULL, count);
    for (long i = 1; i < count; i++) {
        if (pthread_create(&others[i], NULL, work, (void *)i) != 0)
            return 3;
    }

    secnvm_region_begin();
    pthread_barrier_wait(&start);
    work(NULL);
    for (long i = 1; i < count; i++)
        pthread_join(others[i], NULL);
    secnvm_region_end();

    long sum = 0;
    for (long i = 0; i < total; i++)
        sum += history[i];
    printf("%ld passes, which sum to %ld\n", total, sum);
    return 0;
}
