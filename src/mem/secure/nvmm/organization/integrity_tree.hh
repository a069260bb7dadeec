// The tree over the counter blocks (`tree`). A node is a 64-byte block, with
// an equal share for the hash of each child, of at most 16 bytes. In a
// counter tree it has a counter for each child instead. A child's MAC then
// covers that counter, so no node can be computed from those below it.

#ifndef SECNVM_NVMM_ORGANIZATION_INTEGRITY_TREE_HH
#define SECNVM_NVMM_ORGANIZATION_INTEGRITY_TREE_HH

#include "mem/secure/base/crypto.hh"
#include "mem/secure/base/types.hh"
#include "mem/secure/nvmm/organization/counter_format.hh"

namespace secnvm::nvmm
{

using NodeHash = Block128;

class IntegrityTree
{
  public:
    static constexpr const char *Parameter = "tree";
    using Part = IntegrityTree;
    using Needs = ParamSet;

    virtual ~IntegrityTree() = default;

    // The children of a node that is `height` levels above the counters.
    virtual unsigned arity(unsigned height) const = 0;

    // It is cut to its share afterwards. It must not depend on the node's
    // place within the level, which its slot in the parent fixes.
    virtual NodeHash hash(const LineData &block, unsigned level) = 0;

    // Null, at every height, unless it is a counter tree.
    virtual const CounterFormat *
    nodeFormat(unsigned /*height*/) const
    {
        return nullptr;
    }
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_ORGANIZATION_INTEGRITY_TREE_HH
