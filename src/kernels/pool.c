#include "pool.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "secnvm.h"

// The checksum covers the transaction's number, so an entry that is torn, or
// left from an earlier transaction, ends the log.
typedef struct
{
    // The range's offset in the pool, above 16 bits that count its words.
    uint64_t range;
    uint64_t checksum;
    uint64_t old[];
} Entry;

enum
{
    EntryWords = sizeof(Entry) / 8,
    MostEntries = LOG_WORDS / (EntryWords + 1),
    PageBytes = 4096,
};

typedef struct
{
    uint64_t *start;
    size_t words;
} Range;

// A crash loses all of this.
static Layout layout;
static bool *visited;
static struct
{
    bool logging;
    // Words of the log that are written, and that are durable.
    size_t used;
    size_t ordered;
    size_t count;
    Range ranges[MostEntries];
} tx;

void
fail(const char *message)
{
    fprintf(stderr, "%s\n", message);
    exit(1);
}

void *
scratch(size_t count, size_t bytes)
{
    void *memory = calloc(count + 1, bytes);
    if (!memory)
        fail("out of memory");
    return memory;
}

static size_t
roundUp(size_t bytes, size_t unit)
{
    return (bytes + unit - 1) / unit * unit;
}

static size_t
nodesOffset(Layout of)
{
    return sizeof(Pool) + roundUp(of.tableBytes, LINE_BYTES);
}

size_t
poolBytes(Layout of)
{
    return roundUp(nodesOffset(of) + of.mostNodes * of.nodeBytes, PageBytes);
}

void
poolCreate(Layout wanted)
{
    layout = wanted;
    if (mmap(POOL, poolBytes(layout), PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != POOL)
        fail("cannot map the pool");
    secnvm_persistent(POOL, poolBytes(layout));
}

void
poolSeal(uint64_t signature)
{
    secnvm_flush(POOL,
                 nodesOffset(layout) + POOL->heap.made * layout.nodeBytes);
    secnvm_fence();
    POOL->signature = signature;
    secnvm_persist(&POOL->signature, 8);
    tx.logging = true;
}

static uint64_t
fold(uint64_t sum, uint64_t word)
{
    sum = (sum ^ word) * 0x9e3779b97f4a7c15;
    return sum ^ sum >> 32;
}

static uint64_t
firstSum(uint64_t range)
{
    return fold(fold(1, POOL->committed), range);
}

void
txLog(void *start, size_t bytes)
{
    const Range range = {start, bytes / 8};
    if (!tx.logging)
        return;
    for (size_t i = 0; i < tx.count; i++) {
        if (tx.ranges[i].start == start && tx.ranges[i].words >= range.words)
            return;
    }
    if (tx.used + EntryWords + range.words > LOG_WORDS)
        fail("the undo log is full");

    Entry *entry = (Entry *)&POOL->log[tx.used];
    entry->range = ((uintptr_t)start - POOL_ADDRESS) << 16 | range.words;
    uint64_t sum = firstSum(entry->range);
    for (size_t i = 0; i < range.words; i++) {
        entry->old[i] = range.start[i];
        sum = fold(sum, entry->old[i]);
    }
    entry->checksum = sum;
    tx.used += EntryWords + range.words;
    tx.ranges[tx.count++] = range;
}

void
txOrder(void)
{
    if (tx.ordered == tx.used)
        return;
    secnvm_flush(&POOL->log[tx.ordered], (tx.used - tx.ordered) * 8);
    secnvm_fence();
    tx.ordered = tx.used;
}

void
txEdit(void *start, size_t bytes)
{
    txLog(start, bytes);
    txOrder();
}

void
txCommit(void)
{
    for (size_t i = 0; i < tx.count; i++)
        secnvm_flush(tx.ranges[i].start, tx.ranges[i].words * 8);
    secnvm_fence();
    POOL->committed++;
    // It must be durable before the next transaction overwrites the log.
    secnvm_persist(&POOL->committed, 8);
    tx.used = tx.ordered = tx.count = 0;
}

static bool
isWhole(const Entry *entry, size_t room)
{
    const size_t words = entry->range & 0xffff;
    if (words == 0 || words > room)
        return false;
    uint64_t sum = firstSum(entry->range);
    for (size_t i = 0; i < words; i++)
        sum = fold(sum, entry->old[i]);
    return sum == entry->checksum;
}

bool
txRollBack(void)
{
    const Entry *entries[MostEntries];
    size_t count = 0;
    for (size_t at = 0; at + EntryWords < LOG_WORDS;) {
        const Entry *entry = (const Entry *)&POOL->log[at];
        if (!isWhole(entry, LOG_WORDS - at - EntryWords))
            break;
        entries[count++] = entry;
        at += EntryWords + (entry->range & 0xffff);
    }
    // Newest first, since ranges may overlap.
    while (count > 0) {
        const Entry *entry = entries[--count];
        const size_t offset = entry->range >> 16;
        const size_t words = entry->range & 0xffff;
        if (offset + words * 8 > poolBytes(layout))
            return false;
        uint64_t *start = (uint64_t *)(POOL_ADDRESS + offset);
        for (size_t i = 0; i < words; i++)
            start[i] = entry->old[i];
    }
    return true;
}

void *
nodeTake(void)
{
    FreeNode *node = POOL->heap.free;
    const bool fresh = !node;
    if (fresh) {
        if (POOL->heap.made == layout.mostNodes)
            fail("the pool is full");
        node = (FreeNode *)(POOL_ADDRESS + nodesOffset(layout) +
                            POOL->heap.made * layout.nodeBytes);
    }
    txLog(&POOL->heap, sizeof(POOL->heap));
    txEdit(node, layout.nodeBytes);
    if (fresh)
        POOL->heap.made++;
    else
        POOL->heap.free = node->next;
    return node;
}

void
nodeGive(void *node)
{
    FreeNode *freed = node;
    txLog(&POOL->heap, sizeof(POOL->heap));
    txEdit(freed, sizeof(*freed));
    freed->next = POOL->heap.free;
    POOL->heap.free = freed;
}

bool
nodeVisit(const void *node)
{
    if (!visited)
        visited = scratch(layout.mostNodes, sizeof(*visited));
    if (layout.mostNodes == 0)
        return false;
    const size_t offset = (uintptr_t)node - POOL_ADDRESS - nodesOffset(layout);
    const size_t index = offset / layout.nodeBytes;
    if (offset % layout.nodeBytes != 0 || index >= POOL->heap.made ||
        index >= layout.mostNodes || visited[index])
        return false;
    visited[index] = true;
    return true;
}

bool
nodesAccountedFor(void)
{
    if (POOL->heap.made > layout.mostNodes)
        return false;
    for (const FreeNode *node = POOL->heap.free; node; node = node->next) {
        if (!nodeVisit(node))
            return false;
    }
    for (size_t i = 0; i < POOL->heap.made; i++) {
        if (!visited || !visited[i])
            return false;
    }
    return true;
}
