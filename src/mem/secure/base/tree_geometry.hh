// The shape of a balanced hash tree, with no storage. Levels are numbered as
// in the PLP paper: the root is level 1 and the leaves are level levels().
// The tree may be deeper than its leaves need; it then has a single node on
// each of its top levels.

#ifndef SECNVM_BASE_TREE_GEOMETRY_HH
#define SECNVM_BASE_TREE_GEOMETRY_HH

#include <cstdint>

namespace secnvm
{

struct NodeLabel
{
    unsigned level = 0;
    // From the left, within the level.
    uint64_t index = 0;

    bool
    operator==(const NodeLabel &other) const
    {
        return level == other.level && index == other.index;
    }
};

class TreeGeometry
{
  public:
    TreeGeometry(uint64_t leaves, unsigned arity, unsigned levels)
        : leafCount(leaves), fanOut(arity), depth(levels),
          shift(arity & (arity - 1) ? 0 : __builtin_ctz(arity))
    {}

    static unsigned
    leastLevels(uint64_t leaves, unsigned arity)
    {
        unsigned levels = 1;
        for (; leaves > 1; levels++)
            leaves = (leaves + arity - 1) / arity;
        return levels;
    }

    unsigned
    arity() const
    {
        return fanOut;
    }
    unsigned
    levels() const
    {
        return depth;
    }

    uint64_t
    nodesAt(unsigned level) const
    {
        uint64_t nodes = leafCount;
        for (unsigned at = depth; at > level; at--)
            nodes = (nodes + fanOut - 1) / fanOut;
        return nodes;
    }

    NodeLabel
    leaf(uint64_t index) const
    {
        return {depth, index};
    }

    // The root's parent has level 0.
    NodeLabel
    parent(NodeLabel node) const
    {
        return {node.level - 1,
                shift ? node.index >> shift : node.index / fanOut};
    }

    NodeLabel
    child(NodeLabel node, unsigned slot) const
    {
        return {node.level + 1, node.index * fanOut + slot};
    }

    // Which of its parent's children a node is.
    unsigned
    slot(NodeLabel node) const
    {
        return node.index % fanOut;
    }

    // The least common ancestor of two nodes of one level.
    NodeLabel
    lca(NodeLabel a, NodeLabel b) const
    {
        while (a.index != b.index) {
            a = parent(a);
            b = parent(b);
        }
        return a;
    }

  private:
    uint64_t leafCount;
    unsigned fanOut;
    unsigned depth;
    // log2(arity), or 0 if that is not whole.
    unsigned shift;
};

} // namespace secnvm

#endif // SECNVM_BASE_TREE_GEOMETRY_HH
