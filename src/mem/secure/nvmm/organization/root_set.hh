// The nodes that are trusted because they never leave the chip, and that
// survive a crash there. An update or a check stops at the first one above its
// leaf. At first there is only the root register, which counts as level 0.
//
// One whole level is kept for good, so every leaf has a root. Single nodes
// below it come and go; RootMover does that.

#ifndef SECNVM_NVMM_ORGANIZATION_ROOT_SET_HH
#define SECNVM_NVMM_ORGANIZATION_ROOT_SET_HH

#include <algorithm>
#include <vector>

#include "mem/secure/base/tree_geometry.hh"

namespace secnvm::nvmm
{

class RootSet
{
  public:
    explicit RootSet(const TreeGeometry &tree) : tree(tree) {}

    // For a scheme's constructor: every node of this level becomes a root.
    void
    keepLevel(unsigned level)
    {
        require(level < tree.levels(), "roots lie above the counter blocks");
        require(!fixed, "keepLevel() belongs in the scheme's constructor");
        kept = level;
    }
    // From now on blocks are on chip, each as a root or not.
    void
    fix()
    {
        fixed = true;
    }

    unsigned
    level() const
    {
        return kept;
    }
    // Of the kept level. Recovery finds the others in the registers.
    bool
    contains(NodeLabel node) const
    {
        return node.level == kept;
    }

    NodeLabel
    above(NodeLabel node) const
    {
        while (!contains(node))
            node = tree.parent(node);
        return node;
    }

    bool
    stopsAt(NodeLabel node) const
    {
        return contains(node) || std::find(singles.begin(), singles.end(),
                                           node) != singles.end();
    }

    const std::vector<NodeLabel> &
    added() const
    {
        return singles;
    }

    void
    add(NodeLabel node)
    {
        singles.push_back(node);
    }

    void
    drop(NodeLabel node)
    {
        singles.erase(std::find(singles.begin(), singles.end(), node));
    }

  private:
    const TreeGeometry &tree;
    unsigned kept = 0;
    bool fixed = false;
    std::vector<NodeLabel> singles;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_ORGANIZATION_ROOT_SET_HH
