// The tree that the counters of a crash image give, and whether it matches the
// roots. Only the paths of blocks that differ from the last image are hashed.
// A counter tree cannot be rebuilt: each of its blocks must fit its parent.

#ifndef SECNVM_NVMM_CRASH_REBUILT_TREE_HH
#define SECNVM_NVMM_CRASH_REBUILT_TREE_HH

#include <optional>
#include <set>

#include "mem/secure/nvmm/crash/crash_image.hh"

namespace secnvm::nvmm
{

class RebuiltTree
{
  public:
    // To be called for every counter or tree block that may have changed.
    void
    noteWrite(Addr addr)
    {
        suspects[addr] = true;
    }

    void update(const CrashImage &image);

    // With the root register, the roots that are nodes and the persisted
    // levels.
    bool
    matches(const NodeHash &trusted) const
    {
        return root == trusted && staleNodes.empty() && forestMatches;
    }

    LineData
    node(const CrashImage &image, Addr addr) const
    {
        const LineData *block = blocks.find(addr);
        return block ? *block : image.cipher.untouched(addr);
    }

    // The counter blocks and nodes that are not as in untouched memory.
    const FlatMap<LineData> &
    touched() const
    {
        return blocks;
    }

  private:
    // Returns whether the added roots are others than in the last image.
    bool followForest(const CrashImage &image);
    NodeHash hashAbove(const CrashImage &image, NodeLabel node,
                       const LineData &block) const;
    bool underAddedRoot(const MemoryLayout &layout, NodeLabel node) const;
    void rebuildPath(const CrashImage &image, NodeLabel from, LineData block);
    void checkStoredNode(const CrashImage &image, NodeLabel label);
    void updateCounterTree(const CrashImage &image);

    FlatMap<bool> suspects;
    FlatMap<LineData> blocks;
    std::optional<NodeHash> root;
    unsigned persistedLevels = 0;
    std::set<Addr> staleNodes;
    // The added roots, each with the hash that its parent keeps.
    std::map<Addr, NodeHash> frozen;
    bool forestMatches = true;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_CRASH_REBUILT_TREE_HH
