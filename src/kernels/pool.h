// The persistent pool: a header, an undo log and a kernel's structure, at a
// fixed address. A range is changed only once its old bytes are durable in the
// log, and a transaction commits only once its new bytes are durable. So
// whichever unfenced lines a crash keeps, rolling back gives a committed
// state.

#ifndef SECNVM_KERNELS_POOL_H
#define SECNVM_KERNELS_POOL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define POOL_ADDRESS 0x100000000UL
#define LINE_BYTES 64
#define LINE_ALIGNED __attribute__((aligned(LINE_BYTES)))

// Holds the largest transaction of the deepest tree twice over.
#define LOG_WORDS 3072

typedef struct FreeNode
{
    struct FreeNode *next;
} FreeNode;

typedef struct
{
    // Says what the pool holds. It is written last in the set-up.
    uint64_t signature LINE_ALIGNED;
    uint64_t committed;
    struct
    {
        FreeNode *free;
        uint64_t made;
    } heap LINE_ALIGNED;
    uint64_t log[LOG_WORDS] LINE_ALIGNED;
    // The kernel's own fields, then its table, then its nodes.
    uint64_t root[LINE_BYTES / 8] LINE_ALIGNED;
    uint64_t table[] LINE_ALIGNED;
} Pool;

#define POOL ((Pool *)POOL_ADDRESS)

typedef struct
{
    size_t tableBytes;
    size_t nodeBytes;
    uint64_t mostNodes;
} Layout;

size_t poolBytes(Layout layout);
// Maps an empty pool. Until poolSeal(), changes are not logged.
void poolCreate(Layout layout);
void poolSeal(uint64_t signature);

// Logs a range of whole words, unless this transaction has done so. It may be
// changed after the next txOrder().
void txLog(void *start, size_t bytes);
void txOrder(void);
// Both of those.
void txEdit(void *start, size_t bytes);
void txCommit(void);
// Undoes the transaction that had not committed. False if the log is damaged.
bool txRollBack(void);

// The node is logged, and may be changed at once.
void *nodeTake(void);
void nodeGive(void *node);

// These let a check follow the pointers of a damaged pool. The first is true
// if `node` is one that was made and was not visited before. The second is
// true if the nodes not visited are exactly those of the free list.
bool nodeVisit(const void *node);
bool nodesAccountedFor(void);

// Prints the message and exits with status 1.
_Noreturn void fail(const char *message);
// Zeroed memory outside the pool.
void *scratch(size_t count, size_t bytes);

#endif // SECNVM_KERNELS_POOL_H
