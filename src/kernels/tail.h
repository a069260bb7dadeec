// The bytes of a tree's item beyond its first line. They lie in the table, in
// a slot of their key, so that rebalancing moves none of them.

#ifndef SECNVM_KERNELS_TAIL_H
#define SECNVM_KERNELS_TAIL_H

#include "item.h"

enum
{
    TailBytes = ITEM_BYTES - LINE_BYTES,
    TailWords = TailBytes / 8,
};

static inline size_t
tailTableBytes(void)
{
    return 2 * settings.size * TailBytes;
}

static inline uint64_t *
tailOf(uint64_t key)
{
    return &POOL->table[key * TailWords];
}

static inline void
tailLog(uint64_t key)
{
    if (TailWords > 0)
        txLog(tailOf(key), TailBytes);
}

// After tailLog() and a txOrder().
static inline void
tailWrite(uint64_t key, uint64_t value)
{
    if (TailWords > 0)
        itemWrite(tailOf(key), TailWords, value);
}

static inline void
tailCheck(uint64_t key, uint64_t value)
{
    if (TailWords > 0) {
        require(itemRead(tailOf(key), TailWords) == value,
                "an item's tail is another's");
    }
}

#endif // SECNVM_KERNELS_TAIL_H
