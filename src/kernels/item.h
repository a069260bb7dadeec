// A value spread over several words, so that a check sees a torn one.

#ifndef SECNVM_KERNELS_ITEM_H
#define SECNVM_KERNELS_ITEM_H

#include "kernel.h"

static inline void
itemWrite(uint64_t *words, size_t count, uint64_t value)
{
    for (size_t i = 0; i < count; i++)
        words[i] = value * (2 * i + 1);
}

static inline uint64_t
itemRead(const uint64_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        require(words[i] == words[0] * (2 * i + 1), "an item is torn");
    return words[0];
}

#endif // SECNVM_KERNELS_ITEM_H
