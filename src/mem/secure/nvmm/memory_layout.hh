// Where every block lives in the device: data, counters, MACs, the tree from
// its top down, and last the region that a scheme may claim.
//
// A tree node is a 64-byte block. A leaf is a page's counter block; any other
// node holds its children's hashes. The hash of the level-1 node is the root
// register, which is on chip.

#ifndef SECNVM_NVMM_MEMORY_LAYOUT_HH
#define SECNVM_NVMM_MEMORY_LAYOUT_HH

#include <array>

#include "mem/secure/base/memory_device.hh"
#include "mem/secure/base/tree_geometry.hh"
#include "mem/secure/nvmm/config.hh"

namespace secnvm::nvmm
{

constexpr unsigned MacBytes = 8;
constexpr unsigned MacsPerBlock = LineBytes / MacBytes;
constexpr unsigned MacBlocksPerPage = LinesPerPage / MacsPerBlock;

template <typename Visit>
void
forEachLineOfPage(Addr addr, const Visit &visit)
{
    for (unsigned line = 0; line < LinesPerPage; line++)
        visit(pageNumber(addr) * PageBytes + Addr(line) * LineBytes);
}

class MemoryLayout
{
  public:
    explicit MemoryLayout(const Config &config)
        : tree(config.capacity / PageBytes, config.treeArity,
               config.treeLevels),
          counterBase(config.capacity),
          macBase(counterBase + config.capacity / LinesPerPage),
          treeBase(macBase + config.capacity / MacsPerBlock)
    {
        Addr next = treeBase;
        for (unsigned level = 1; level < tree.levels(); level++) {
            levelBase[level] = next;
            next += tree.nodesAt(level) * LineBytes;
        }
        levelBase[tree.levels()] = counterBase;
        regionBase = (next + PageBytes - 1) / PageBytes * PageBytes;
        regionEnd = regionBase + config.schemeRegion;
    }

    NodeLabel
    leafOf(Addr data) const
    {
        return tree.leaf(pageNumber(data));
    }

    Addr
    nodeAddr(NodeLabel node) const
    {
        return levelBase[node.level] + node.index * LineBytes;
    }

    Addr
    counterAddr(Addr data) const
    {
        return nodeAddr(leafOf(data));
    }

    Addr
    macAddr(Addr data) const
    {
        return macBase + lineOf(data / MacsPerBlock);
    }

    // The first of the lines that a MAC block covers.
    Addr
    firstLineOf(Addr mac_block) const
    {
        return (mac_block - macBase) * MacsPerBlock;
    }

    // The node stored at the address of a counter or a tree block.
    NodeLabel
    nodeAt(Addr addr) const
    {
        unsigned level = tree.levels();
        if (addr >= treeBase) {
            for (level--; addr < levelBase[level];)
                level--;
        }
        return {level, (addr - levelBase[level]) / LineBytes};
    }

    BlockKind
    kindOf(Addr addr) const
    {
        if (addr < counterBase)
            return BlockKind::Data;
        if (addr < macBase)
            return BlockKind::Counter;
        if (addr < treeBase)
            return BlockKind::Mac;
        return addr < regionBase ? BlockKind::Tree : BlockKind::Scheme;
    }

    Addr
    schemeBase() const
    {
        return regionBase;
    }
    Addr
    end() const
    {
        return regionEnd;
    }

    const TreeGeometry tree;

  private:
    Addr counterBase;
    Addr macBase;
    Addr treeBase;
    Addr regionBase = 0;
    Addr regionEnd = 0;
    std::array<Addr, MaxTreeLevels + 1> levelBase{};
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_MEMORY_LAYOUT_HH
