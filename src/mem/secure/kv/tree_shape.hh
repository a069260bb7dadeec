// Which record points to which in the Patricia tree. The loaded keys are 0 to
// records - 1, so their tree is arithmetic, and only pointers that an insert
// has changed are stored.

#ifndef SECNVM_KV_TREE_SHAPE_HH
#define SECNVM_KV_TREE_SHAPE_HH

#include <optional>

#include "mem/secure/base/flat_map.hh"
#include "mem/secure/kv/key.hh"

namespace secnvm::kv
{

class TreeShape
{
  public:
    // The frontier is the records that start deferred: one at this height over
    // each stretch of loaded keys, even where a Patricia tree would skip it.
    TreeShape(uint64_t records, std::optional<unsigned> frontier_height)
        : records(records), frontierHeight(frontier_height)
    {}

    const uint64_t records;
    const std::optional<unsigned> frontierHeight;

    uint64_t
    frontierSize() const
    {
        return frontierHeight ? ((records - 1) >> *frontierHeight) + 1 : 0;
    }
    Key
    frontier(uint64_t index) const
    {
        return Key::at(frontierHeight.value_or(0), index);
    }

    // Whether every key below it was loaded, so that nothing can be inserted.
    bool
    isFull(Key key) const
    {
        return key.end() <= records;
    }

    // No key for an empty side.
    Key
    child(Key parent, unsigned side) const
    {
        const Key half = parent.half(side);
        if (isFull(half))
            return half;
        const Key *changed = inserted.find(half.code());
        return changed ? *changed : loadedChild(parent, side);
    }

    Key
    loadedChild(Key parent, unsigned side) const
    {
        const Key half = parent.half(side);
        if (half.first() >= records)
            return Key();
        if (isFull(half))
            return half;
        const Key top = Key::lca(half.first(), records - 1);
        const unsigned floor = frontierHeight.value_or(0);
        return half.height() >= floor && top.height() < floor
                   ? frontier(half.first() >> floor)
                   : top;
    }

    // Puts `key` below `parent`, and above whatever was there.
    void
    insert(Key parent, Key key)
    {
        const unsigned side = parent.side(key);
        const Key below = child(parent, side);
        inserted[parent.half(side).code()] = key;
        if (below.valid())
            inserted[key.half(key.side(below)).code()] = below;
    }

  private:
    // By the half of the parent that the pointer stands for.
    FlatMap<Key> inserted;
};

} // namespace secnvm::kv

#endif // SECNVM_KV_TREE_SHAPE_HH
