// The workload of the three maps. Of the keys below 2 * size, half are there
// at first. An operation draws a key, and deletes it if it is there or else
// inserts it, so the map keeps about its size. A map defines mapToggle(), and
// its content is the value of each key.

#ifndef SECNVM_KERNELS_MAP_H
#define SECNVM_KERNELS_MAP_H

#include "item.h"

static void mapToggle(uint64_t key, uint64_t value);

// One key of each pair, in a scattered order: the factor is a large prime.
static inline uint64_t
firstKey(uint64_t index)
{
    return index * 2654435761 % settings.size * 2 + (draw(~index) & 1);
}

static inline uint64_t
drawKey(uint64_t number)
{
    return below(draw(number) >> 32, 2 * settings.size);
}

void
kernelSetUp(void)
{
    for (uint64_t i = 0; i < settings.size; i++)
        mapToggle(firstKey(i), i + 1);
}

void
kernelOperate(uint64_t number)
{
    mapToggle(drawKey(number), settings.size + number + 1);
}

void
kernelModel(uint64_t operations, uint64_t *content)
{
    for (uint64_t i = 0; i < settings.size; i++)
        content[firstKey(i)] = i + 1;
    for (uint64_t number = 0; number < operations; number++) {
        uint64_t *value = &content[drawKey(number)];
        *value = *value ? 0 : settings.size + number + 1;
    }
}

#endif // SECNVM_KERNELS_MAP_H
