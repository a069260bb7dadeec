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

// For a map, whose content is the value of each key.
static inline void
mapFound(uint64_t *content, uint64_t key, uint64_t value)
{
    require(key < 2 * settings.size && value != 0, "an entry is damaged");
    require(content[key] == 0, "a key is there twice");
    content[key] = value;
}

#endif // SECNVM_KERNELS_ITEM_H
