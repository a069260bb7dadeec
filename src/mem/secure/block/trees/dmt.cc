// Dynamic Merkle Trees (Burke and others, FAST 2025): now and then the parent
// of an accessed leaf is splayed, as far as its hotness says. The distances
// are those of the published system; the paper's own rule would never move a
// node. Arities above 2, which the paper leaves open, are our extension.

#include <algorithm>
#include <limits>

#include "mem/secure/base/random.hh"
#include "mem/secure/block/tree.hh"

namespace secnvm::block
{

namespace
{

class DynamicTree : public Tree
{
  public:
    explicit DynamicTree(const TreeParts &parts)
        : Tree(parts), stats(parts.stats),
          random(parts.params.count("seed") ^ 0x73706c6179),
          probability(parts.params.flag("splay_window")
                          ? parts.params.real("splay_probability")
                          : 0),
          onReads(parts.params.flag("splay_reads")),
          followsLeaf(parts.params.is("splay_swap", "leaf"))
    {}

    void
    accessed(uint64_t block, NodeId holder, bool updated,
             Rehasher &owner) override
    {
        if (!(updated || onReads) || !random.chance(probability) ||
            parent(holder) == NoNode)
            return;
        if (!updated)
            owner.fetchPath(holder);
        stats.count.splays++;
        const int64_t heat = hotnessOf(name(holder));
        int64_t steps = heat > 0 ? std::numeric_limits<int64_t>::max()
                                 : std::max<int64_t>(1, -heat / 2);
        const unsigned first_side = side(holder);
        for (; steps > 0 && parent(holder) != NoNode; steps--)
            step(holder, block, first_side, owner);
    }

    void
    evicted(NodeId node) override
    {
        // Only a rotation gives a child any hotness.
        for (unsigned slot = 0; rearranged(node) && slot < width(node); slot++)
            hotness.erase(child(node, slot));
    }

  private:
    void
    step(NodeId node, uint64_t block, unsigned first_side, Rehasher &owner)
    {
        const NodeId above = parent(node);
        if (parent(above) != NoNode) {
            // Wider nodes have no left and right, and so no zig-zag.
            if (arity == 2 && side(node) != side(above)) {
                rotate(node, 1 - side(node), owner);
                rotate(node, 1 - side(node), owner);
                return;
            }
            rotate(above, coldestBut(above, side(node)), owner);
        }
        if (arity > 2) {
            rotate(node, coldestBut(node, slotToward(node, block)), owner);
            return;
        }
        if ((followsLeaf ? slotToward(node, block) : first_side) != side(node))
            swapChildren(node);
        rotate(node, 1 - side(node), owner);
    }

    // The child in `given` keeps its depth. Its siblings rise with `node`, and
    // the siblings of `node` sink with their parent.
    void
    rotate(NodeId node, unsigned given, Rehasher &owner)
    {
        const NodeId sinking = parent(node);
        warm(node, given, 1);
        warm(sinking, side(node), -1);
        lift(node, given);
        stats.count.rotations++;
        owner.sank(sinking);
    }

    void
    warm(NodeId node, unsigned except, int change)
    {
        hotness[name(node)] += change;
        for (unsigned slot = 0; slot < width(node); slot++) {
            if (slot != except)
                hotness[child(node, slot)] += change;
        }
    }

    int64_t
    hotnessOf(NodeName of) const
    {
        const int64_t *found = hotness.find(of);
        return found ? *found : 0;
    }

    unsigned
    side(NodeId node) const
    {
        return slotOf(parent(node), name(node));
    }

    unsigned
    slotToward(NodeId node, uint64_t block)
    {
        NodeName below = block;
        for (NodeId at = holderOf(block); at != node; at = parent(at))
            below = name(at);
        return slotOf(node, below);
    }

    unsigned
    coldestBut(NodeId node, unsigned kept) const
    {
        unsigned coldest = kept == 0;
        for (unsigned slot = coldest + 1; slot < width(node); slot++) {
            if (slot != kept &&
                hotnessOf(child(node, slot)) < hotnessOf(child(node, coldest)))
                coldest = slot;
        }
        return coldest;
    }

    DiskStats &stats;
    Random random;
    const double probability;
    const bool onReads;
    const bool followsLeaf;
    FlatMap<int64_t> hotness;
};

const Schemes dynamicDisk(
    {"dmt",
     "A Dynamic Merkle Tree, which splays hot blocks toward the root",
     Protection::Tree,
     {ParamSpec::real("splay_probability", "0.01", 0, 1, "",
                      "dmt: the chance that an update is followed by a splay"),
      ParamSpec::choice(
          "splay_swap", {"parent", "leaf"},
          "dmt at arity 2: swap children by the side of the leaf's parent, as "
          "the authors' code does, or so that the leaf rises"),
      ParamSpec::flag("splay_window", true, "dmt: splays are allowed at all"),
      ParamSpec::flag("splay_reads", false,
                      "dmt: a verification may splay too")},
     makeTree<DynamicTree>});

} // anonymous namespace

} // namespace secnvm::block
