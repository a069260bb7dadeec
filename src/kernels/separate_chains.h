// A hash table with chaining, and as many buckets as it has keys at first.

#ifndef SECNVM_KERNELS_SEPARATE_CHAINS_H
#define SECNVM_KERNELS_SEPARATE_CHAINS_H

#include "item.h"

enum
{
    ItemWords = ITEM_BYTES / 8 - 2,
};

typedef struct Node
{
    struct Node *next;
    uint64_t key;
    uint64_t item[ItemWords];
} Node;

#define BUCKETS ((Node **)POOL->table)
#define ENTRIES (POOL->root)

static uint64_t
bucketOf(uint64_t key)
{
    key *= 0xbf58476d1ce4e5b9;
    return below((key ^ key >> 31) * 0x94d049bb133111eb >> 32, settings.size);
}

Layout
kernelLayout(void)
{
    return (Layout){settings.size * sizeof(void *), sizeof(Node),
                    2 * settings.size};
}

void
kernelRead(uint64_t *content)
{
    uint64_t entries = 0;
    for (uint64_t bucket = 0; bucket < settings.size; bucket++) {
        for (const Node *node = BUCKETS[bucket]; node; node = node->next) {
            require(nodeVisit(node), "a link is wild, or closes a cycle");
            require(bucketOf(node->key) == bucket, "a key is misplaced");
            mapFound(content, node->key, itemRead(node->item, ItemWords));
            entries++;
        }
    }
    require(entries == *ENTRIES, "the count of entries is wrong");
}

#endif // SECNVM_KERNELS_SEPARATE_CHAINS_H
