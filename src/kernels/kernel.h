// What each kernel gives main.c. A kernel's content is 2 * size words, zero
// where it holds nothing. It has two ways to them that share no code: reading
// its structure in the pool, and a plain model of its operations.

#ifndef SECNVM_KERNELS_KERNEL_H
#define SECNVM_KERNELS_KERNEL_H

#include "pool.h"

// secnvm.kernels defines these. They are constants, so that the program of the
// defaults has no instruction for any other value.
#ifndef ITEM_BYTES
#define ITEM_BYTES LINE_BYTES
#endif
// The operations that are no transaction, and so have no commit.
#ifndef UNLOGGED_PERCENT
#define UNLOGGED_PERCENT 0
#endif

typedef struct
{
    uint64_t size;
    uint64_t operations;
    uint64_t seed;
} Settings;

extern Settings settings;
extern const char kernelName[];

Layout kernelLayout(void);
void kernelSetUp(void);
// One operation, all but its commit. Operations are numbered from 0.
void kernelOperate(uint64_t number);
// Fails if the structure breaks an invariant.
void kernelRead(uint64_t *content);
void kernelModel(uint64_t operations, uint64_t *content);

// The index-th number of SplitMix64 from the seed.
static inline uint64_t
draw(uint64_t index)
{
    uint64_t z = settings.seed + (index + 1) * 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

// Scales 32 random bits. gem5 and replay time a division very differently.
static inline uint64_t
below(uint32_t random, uint64_t limit)
{
    return random * limit >> 32;
}

static inline bool
isTransaction(uint64_t number)
{
    const uint64_t percent = UNLOGGED_PERCENT;
    return percent == 0 || below(draw(number), 100) >= percent;
}

static inline void
require(bool holds, const char *otherwise)
{
    if (!holds)
        fail(otherwise);
}

#endif // SECNVM_KERNELS_KERNEL_H
