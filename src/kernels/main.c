// Runs a kernel, or recovers the pool that a crash has left of one.

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernel.h"
#include "secnvm.h"

Settings settings;

static _Noreturn void
refuse(const char *subject, const char *problem)
{
    fprintf(stderr, "%s: %s: %s\n", kernelName, subject, problem);
    exit(2);
}

static uint64_t
parseNumber(const char *text, uint64_t least, uint64_t most)
{
    char *end = NULL;
    errno = 0;
    const uint64_t value = strtoull(text, &end, 10);
    if (*text < '0' || *text > '9' || *end || errno)
        refuse(text, "not a whole number");
    if (value < least || value > most)
        refuse(text, "out of range");
    return value;
}

static uint64_t
hashWord(uint64_t hash, uint64_t word)
{
    return (hash ^ word) * 0x100000001b3;
}

static uint64_t
signature(void)
{
    const uint64_t shape = (ITEM_BYTES - LINE_BYTES) * 101 + UNLOGGED_PERCENT;
    uint64_t hash =
        hashWord(hashWord(1 + (shape << 32), settings.size), settings.seed);
    for (const char *letter = kernelName; *letter; letter++)
        hash = hashWord(hash, *letter);
    return hash | 1;
}

static uint64_t *
readContent(void)
{
    uint64_t *content = scratch(2 * settings.size, sizeof(*content));
    kernelRead(content);
    require(nodesAccountedFor(), "a node is lost, or both in use and free");
    return content;
}

static bool
isStateAfter(uint64_t operations, const uint64_t *content)
{
    uint64_t *expected = scratch(2 * settings.size, sizeof(*expected));
    kernelModel(operations, expected);
    const bool same = memcmp(content, expected, 2 * settings.size * 8) == 0;
    free(expected);
    return same;
}

static __attribute__((noinline)) void
measure(void)
{
    // Aligns the stack, so that results do not vary with the environment.
    char anchor __attribute__((aligned(4096))) = 0;
    __asm__ volatile("" : : "r"(&anchor));

    secnvm_region_begin();
    for (uint64_t number = 0; number < settings.operations; number++) {
        kernelOperate(number);
        if (isTransaction(number))
            txCommit();
    }
    secnvm_region_end();
}

static void
run(void)
{
    poolCreate(kernelLayout());
    kernelSetUp();
    poolSeal(signature());
    measure();
}

static void
report(void)
{
    uint64_t *content = readContent();
    require(isStateAfter(settings.operations, content),
            "the content is not what the operations should leave");
    uint64_t items = 0;
    uint64_t checksum = 0;
    for (uint64_t i = 0; i < 2 * settings.size; i++) {
        items += content[i] != 0;
        checksum = hashWord(checksum, content[i]);
    }
    printf("%s: %" PRIu64 " operations, %" PRIu64
           " items, checksum %016" PRIx64 "\n",
           kernelName, settings.operations, items, checksum);
    free(content);
}

static void
save(const char *path)
{
    FILE *file = fopen(path, "wb");
    if (!file || !fwrite(POOL, poolBytes(kernelLayout()), 1, file) ||
        fclose(file) != 0)
        refuse(path, strerror(errno));
}

static void
load(const char *path)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        refuse(path, strerror(errno));
    poolCreate(kernelLayout());
    if (!fread(POOL, poolBytes(kernelLayout()), 1, file) || fgetc(file) != EOF)
        refuse(path, ferror(file) ? strerror(errno) : "not the pool's size");
    fclose(file);
}

// The operations up to and with so many transactions; too many if they lack
// those.
static inline uint64_t
operationsWith(uint64_t commits)
{
    if (UNLOGGED_PERCENT == 0)
        return commits;
    uint64_t count = 0;
    while (commits > 0 && count <= settings.operations)
        commits -= isTransaction(count++);
    return count;
}

static void
recover(bool roll_back)
{
    require(POOL->signature == signature(),
            "the pool was not set up by this kernel with this size and seed");
    const uint64_t commits = POOL->committed;
    uint64_t done = operationsWith(commits);
    require(done <= settings.operations, "more commits than operations");
    require(!roll_back || txRollBack(), "the undo log is damaged");
    uint64_t *content = readContent();
    // Left alone, a transaction that lacks only its commit is whole too.
    require(isStateAfter(done, content) ||
                (!roll_back &&
                 isStateAfter(done = operationsWith(commits + 1), content)),
            "the content is not that after the committed operations");
    printf("%" PRIu64 "\n", done);
    free(content);
}

int
main(int argc, char **argv)
{
    const char *mode = argc > 4 ? argv[4] : "";
    const bool recovers = argc > 5 && strcmp(mode, "--recover") == 0;
    const bool keeps = argc == 7 && strcmp(argv[6], "--no-rollback") == 0;
    if (argc >= 4) {
        settings.size = parseNumber(argv[1], 2, 1 << 24);
        settings.operations = parseNumber(argv[2], 0, UINT64_MAX);
        settings.seed = parseNumber(argv[3], 0, UINT64_MAX);
    }
    if (argc == 4) {
        run();
        report();
    } else if (argc == 5 && strcmp(mode, "--pool") == 0) {
        printf("%#lx %zu\n", POOL_ADDRESS, poolBytes(kernelLayout()));
    } else if (argc == 6 && strcmp(mode, "--save") == 0) {
        run();
        save(argv[5]);
    } else if (recovers && (argc == 6 || keeps)) {
        load(argv[5]);
        recover(!keeps);
    } else {
        refuse("usage", "SIZE OPERATIONS SEED [--pool | --save POOL_FILE | "
                        "--recover POOL_FILE [--no-rollback]]");
    }
    return 0;
}
