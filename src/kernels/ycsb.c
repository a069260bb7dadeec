// YCSB's reads and updates (Cooper et al., SoCC 2010) on a hash table. An
// operation draws a record by a scrambled Zipf's law, and reads or rewrites
// all of it. Only an update is a transaction.

#include "separate_chains.h"

enum
{
    MostOctaves = 32,
};

const char kernelName[] = "ycsb";

// Octave n holds the ranks from 2^n up to the next power of two.
static uint64_t octaves;
// 2^n times (2^n / 2^(octaves - 1))^0.01, in units of 2^-32.
static uint64_t weights[MostOctaves];

static void
weighOctaves(void)
{
    // 2^-0.01
    const uint64_t step = 4265299790;
    while (settings.size >> octaves)
        octaves++;
    uint64_t factor = UINT32_MAX;
    for (uint64_t octave = octaves; octave-- > 0;) {
        weights[octave] = factor << octave;
        factor = factor * step >> 32;
    }
}

// A rank's chance is within 0.7% of YCSB's, in proportion to rank^-0.99. It is
// drawn by rejection, which needs no floating point, and no table that would
// take up the caches.
static uint64_t
drawRank(uint64_t number)
{
    for (uint64_t random = draw(number);;) {
        const uint64_t place = draw(random);
        random = draw(place);
        const uint64_t octave = below(place >> 32, octaves);
        const uint64_t rank = (1UL << octave) + below(place, 1UL << octave);
        if (rank <= settings.size && (random >> 32) * rank < weights[octave])
            return rank;
    }
}

// As in YCSB, a hash scatters the popular records, and may give two ranks one.
static uint64_t
drawKey(uint64_t number)
{
    return below(draw(~drawRank(number)) >> 32, settings.size);
}

void
kernelSetUp(void)
{
    weighOctaves();
    for (uint64_t key = 0; key < settings.size; key++) {
        Node **bucket = &BUCKETS[bucketOf(key)];
        Node *node = nodeTake();
        node->next = *bucket;
        node->key = key;
        itemWrite(node->item, ItemWords, key + 1);
        *bucket = node;
    }
    *ENTRIES = settings.size;
}

void
kernelOperate(uint64_t number)
{
    const uint64_t key = drawKey(number);
    Node *node = BUCKETS[bucketOf(key)];
    while (node && node->key != key)
        node = node->next;
    require(node, "a record is lost");
    if (isTransaction(number)) {
        txEdit(node->item, sizeof(node->item));
        itemWrite(node->item, ItemWords, settings.size + number + 1);
    } else {
        require(itemRead(node->item, ItemWords) <= settings.size + number,
                "a read gave what is yet to be written");
    }
}

void
kernelModel(uint64_t operations, uint64_t *content)
{
    weighOctaves();
    for (uint64_t key = 0; key < settings.size; key++)
        content[key] = key + 1;
    for (uint64_t number = 0; number < operations; number++) {
        if (isTransaction(number))
            content[drawKey(number)] = settings.size + number + 1;
    }
}
