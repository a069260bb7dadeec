// What an idle model remembers, in a form that any scheme can take over: the
// minor counters, and which metadata blocks are on chip. The blocks are all
// clean, so that no scheme starts with the debts of the one that was saved.

#ifndef SECNVM_NVMM_SNAPSHOT_HH
#define SECNVM_NVMM_SNAPSHOT_HH

#include <array>
#include <vector>

#include "mem/secure/base/memory_device.hh"
#include "mem/secure/base/tree_geometry.hh"

namespace secnvm::nvmm
{

struct Context;
class MetadataStore;

struct Snapshot
{
    struct Page
    {
        Addr addr = 0;
        std::array<uint8_t, LinesPerPage> minors{};
    };

    struct Block
    {
        Addr addr = 0;
        BlockKind kind = BlockKind::Counter;
        NodeLabel node;
    };

    std::vector<Page> pages;
    // The blocks mean something only in a tree of this shape.
    uint64_t treeArity = 0;
    uint64_t treeLevels = 0;
    // For each cache, from the least recently used.
    std::vector<Block> blocks;
};

Snapshot takeSnapshot(Context &context, MetadataStore &metadata);
void loadSnapshot(const Snapshot &snapshot, Context &context,
                  MetadataStore &metadata);
// Every line and metadata block becomes durable, outside simulated time.
void cleanUntimed(Context &context, MetadataStore &metadata);

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_SNAPSHOT_HH
