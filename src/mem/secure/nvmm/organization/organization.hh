// What protects memory, and where that lives: the parts that the parameters
// choose. A scheme decides only when things happen to them. Timing and content
// both read this one definition.

#ifndef SECNVM_NVMM_ORGANIZATION_ORGANIZATION_HH
#define SECNVM_NVMM_ORGANIZATION_ORGANIZATION_HH

#include <memory>

#include "mem/secure/nvmm/organization/cipher.hh"
#include "mem/secure/nvmm/organization/memory_layout.hh"
#include "mem/secure/nvmm/organization/root_set.hh"

namespace secnvm::nvmm
{

// What stands for a node where its parent's CounterFormat takes a line.
inline Addr
placeOf(NodeLabel child)
{
    return child.index * LineBytes;
}

class Organization
{
  public:
    static ParamSpecs paramSpecs(const Plugins &plugins);

    // Throws InputError, and names the parts that cannot work together.
    explicit Organization(const ParamSet &params);

    // Each is null for `none`.
    const std::unique_ptr<IntegrityTree> tree;
    const std::unique_ptr<CounterFormat> counters;
    const std::unique_ptr<Cipher> cipher;
    const std::unique_ptr<MacPlacement> macs;

    // The MACs have blocks of their own.
    const bool macBlocks;
    // A node is hashed into its parent only as it leaves the chip.
    const bool lazy;
    // Every persist takes its counter block's hash up to a root.
    const bool eager;
    // Its nodes hold counters, and the top one is the root.
    const bool counterTree;
    // It is eager, and each level's hash needs the one below.
    const bool hashesInTurn;
    // For a scheme's constructor: so many bits of each MAC give way to the low
    // bits of the counter that it covers.
    unsigned counterBitsInMacs = 0;

    const MemoryLayout layout;
    RootSet roots{layout.tree};

    // The last level that a persist hashes, or one below the leaves if it
    // hashes none.
    unsigned
    topLevel() const
    {
        return (eager ? roots.level() : layout.tree.levels()) + 1;
    }

    // Whether the block is a node that never leaves the chip.
    bool
    isRoot(Addr addr) const
    {
        return layout.kindOf(addr) == BlockKind::Tree &&
               roots.contains(layout.nodeAt(addr));
    }

    // Of a block of a counter tree.
    const CounterFormat &
    formatOf(NodeLabel node) const
    {
        return *tree->nodeFormat(layout.tree.levels() - node.level);
    }

    // Calls visit(node) for the other children that got a new counter when
    // this one overflowed its parent, which is now `after`.
    template <typename Visit>
    void
    forEachRenewedSibling(NodeLabel child, const LineData &after,
                          const Visit &visit) const
    {
        const NodeLabel parent = layout.tree.parent(child);
        const uint64_t nodes = layout.tree.nodesAt(child.level);
        const auto [first, end] =
            formatOf(parent).renewed(after, placeOf(child));
        for (unsigned slot = first; slot < end; slot++) {
            const NodeLabel sibling = layout.tree.child(parent, slot);
            if (sibling.index < nodes && sibling.index != child.index)
                visit(sibling);
        }
    }

    // For a scheme that needs one. Throws InputError.
    void
    needEagerHashTree() const
    {
        if (!hashesInTurn || layout.tree.levels() < 2)
            throw InputError("it needs tree=bonsai with tree_update=eager, "
                             "and more than one counter block");
    }

    bool
    macsInLines() const
    {
        return macs && !macBlocks;
    }

    Cycles
    cipherDoneAt(Cycles text, Cycles counter) const
    {
        return cipher ? cipher->doneAt(text, counter) : text;
    }
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_ORGANIZATION_ORGANIZATION_HH
