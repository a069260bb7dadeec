// For a scheme that moves its roots to where the persists go. Before a move,
// the updates under way finish, and new ones wait until it is over.

#ifndef SECNVM_NVMM_SCHEMES_MOVING_ROOTS_HH
#define SECNVM_NVMM_SCHEMES_MOVING_ROOTS_HH

#include "mem/secure/nvmm/schemes/pipeline.hh"

namespace secnvm::nvmm
{

inline ParamSpec
forestBytesSpec()
{
    return ParamSpec::size(
        "forest_bytes", "4KiB", LineBytes, 256 << 20,
        "Persistent storage on chip for the roots of a forest");
}

class MovingRoots : public OrderedUpdates
{
  public:
    explicit MovingRoots(const SchemeParts &parts)
        : OrderedUpdates(parts), rootMover(parts.rootMover)
    {
        context.organization.needEagerHashTree();
    }

    bool
    warm(WarmPersist &persist) override
    {
        if (note(context.layout.leafOf(persist.line)))
            persist.afterwards = [this] { move(); };
        return true;
    }

    bool
    idle() const override
    {
        return !moving;
    }

  protected:
    // A persist of this leaf has committed. Returns whether to move().
    virtual bool note(NodeLabel leaf) = 0;
    // It must in time call moved().
    virtual void move() = 0;

    void
    moved()
    {
        moving = false;
        releaseUpdates();
    }

    NodeLabel
    ancestor(NodeLabel node, unsigned level) const
    {
        while (node.level > level)
            node = context.layout.tree.parent(node);
        return node;
    }

    // The lowest level with one node, above the counters.
    unsigned
    lastSingleLevel() const
    {
        unsigned level = context.config.treeLevels - 1;
        while (context.layout.tree.nodesAt(level) > 1)
            level--;
        return level;
    }

    RootMover &rootMover;

  private:
    void
    commitOldest(Persist &persist) override
    {
        commit(persist);
        if (note(context.layout.leafOf(persist.line))) {
            moving = true;
            holdUpdates();
        }
        if (moving && updatesUnderWay() == 0)
            context.events.after(Cycles(0), [this] { move(); });
    }

    bool moving = false;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_SCHEMES_MOVING_ROOTS_HH
