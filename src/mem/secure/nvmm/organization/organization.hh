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

class Organization
{
  public:
    static ParamSpecs paramSpecs(const Plugins &plugins);

    // Throws InputError, and names the parts that cannot work together.
    explicit Organization(const ParamSet &params);

    // Each is null for `none`.
    const std::unique_ptr<CounterFormat> counters;
    const std::unique_ptr<Cipher> cipher;
    const std::unique_ptr<MacPlacement> macs;
    const std::unique_ptr<IntegrityTree> tree;

    // The MACs have blocks of their own.
    const bool macBlocks;
    // A node is hashed into its parent only as it leaves the chip.
    const bool lazy;
    // Every persist takes its counter block's hash up to a root.
    const bool eager;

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

    // For a scheme that needs one. Throws InputError.
    void
    needEagerHashTree() const
    {
        if (!eager || layout.tree.levels() < 2)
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
