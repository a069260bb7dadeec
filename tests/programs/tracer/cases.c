// What programs do that a tracer must cope with. The argument picks a case.

#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

// The tests find these stores by their value.
static void
tag(uint64_t *place, unsigned number)
{
    *place = 0x7a67000000000000 + number;
    __asm__ volatile("" : : "r"(place) : "memory");
}

static uint64_t global;
static __thread uint64_t threadLocal;
static uint64_t *page;

static void *
worker(void *mains_local)
{
    uint64_t local = 0;
    tag(&local, 5);
    tag(mains_local, 6);
    tag(&threadLocal, 7);
    tag(page, 8);
    return NULL;
}

static uint64_t *
map(size_t bytes, int protection)
{
    return mmap(NULL, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void
places(void)
{
    const size_t half = 1 << 20;
    uint64_t local = 0;
    page = map(2 * half, PROT_READ | PROT_WRITE);
    tag(&local, 1);
    tag(&global, 2);
    tag(malloc(8), 3);
    tag(page, 4);

    // The second thread's stack is the upper half of that mapping.
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    for (int i = 0; i < 2; i++) {
        pthread_create(&thread, &attributes, worker, &local);
        pthread_join(thread, NULL);
        pthread_attr_setstack(&attributes, (char *)page + half, half);
    }
}

static void
unprotect(int signal)
{
    uint64_t local = signal;
    tag(&local, 1);
    mprotect(page, 4096, PROT_READ | PROT_WRITE);
}

static void
fault(void)
{
    stack_t stack = {.ss_sp = malloc(1 << 16), .ss_size = 1 << 16};
    struct sigaction action = {.sa_handler = unprotect,
                               .sa_flags = SA_ONSTACK};
    sigaltstack(&stack, NULL);
    sigaction(SIGSEGV, &action, NULL);
    page = map(4096, PROT_NONE);
    tag(page, 2);
}

static void
family(char *self)
{
    tag(&global, 1);
    for (int fd = 0; fd < 4096; fd++)
        close(fd);
    if (fork() == 0) {
        tag(&global, 2);
        execl(self, self, "last", NULL);
    }
    int status = 0;
    wait(&status);
    execl("/no/such", "such", NULL);
    tag(&global, 3 + status);
    execl(self, self, "last", NULL);
}

// 20,000 branches on a loaded bit, which is random or else alternates.
static void
branches(int random)
{
    volatile uint64_t bits = 1;
    for (int i = 0; i < 20000; i++) {
        bits = random ? bits * 6364136223846793005 + 1 : ~bits;
        if (bits >> 63)
            __asm__ volatile("nop");
    }
}

int
main(int argc, char **argv)
{
    const char *name = argv[argc - 1];
    if (!strcmp(name, "places"))
        places();
    if (!strcmp(name, "fault"))
        fault();
    if (!strcmp(name, "family"))
        family(argv[0]);
    if (!strcmp(name, "last"))
        tag(&global, 4);
    if (!strcmp(name, "random") || !strcmp(name, "steady"))
        branches(name[0] == 'r');
    if (!strcmp(name, "fill"))
        memset(page = malloc(1 << 20), 1, 1 << 20);
    if (!strcmp(name, "fma"))
        __asm__ volatile("vfmadd231ps (%0), %%ymm1, %%ymm0"
                         :
                         : "r"(mmap((void *)0x10000000, 4096, PROT_READ,
                                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))
                         : "xmm0");
    if (!strcmp(name, "illegal"))
        __builtin_trap();
    if (!strcmp(name, "idle")) {
        fork();
        printf("%d\n", getpid());
        fflush(stdout);
        sleep(60);
    }
    return 0;
}
