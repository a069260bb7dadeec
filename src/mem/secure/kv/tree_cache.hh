// The host's picture of the subtree that one verifier has cached, and the
// policy that fills it: least recently used, with lazy updates. A record is
// always more recent than those below it, so the oldest has no cached child.

#ifndef SECNVM_KV_TREE_CACHE_HH
#define SECNVM_KV_TREE_CACHE_HH

#include <vector>

#include "mem/secure/kv/channel.hh"

namespace secnvm::kv
{

class TreeCache
{
  public:
    // A whole path must fit while it is in use, however small the cache.
    static constexpr Slot
    slotsFor(Slot capacity)
    {
        return capacity > Key::RootHeight ? capacity : Key::RootHeight + 1;
    }

    TreeCache(TreeShape &shape, Channel channel, Slot capacity)
        : shape(shape), channel(channel), capacity(capacity)
    {}

    // Starts from `top`, which the verifier has in slot 0.
    void open(Key top);

    // Caches the path down to a data key. If the tree lacks the key, this
    // inserts it, or else returns the record that proves its absence.
    Place fetch(Key key, bool insert);

    // After a put. Unless `lazy`, its hashes go up to the top at once.
    void written(Place record, bool lazy);

    // Moves a data record from the tree to a write set, and back.
    void lend(Key key);
    void giveBack(Key key);

    // Evicts the least recent records, until `most` are left with the top.
    void shrinkTo(Slot most);

  private:
    // The top is slot 0, which is nobody's child, and heads the ring.
    struct Entry
    {
        Key key;
        Slot parent = 0;
        std::array<Slot, 2> children{};
        Slot newer = 0;
        Slot older = 0;
        bool dirty = false;
    };

    Place
    place(Slot slot) const
    {
        return {entries[slot].key, slot};
    }

    Slot descend(Key key);
    Slot step(Slot parent, Key key);
    Slot insertBelow(Slot parent, Key key);
    Slot attach(Slot parent, Key key);
    void detach(Slot slot);
    void evictOldest();
    void linkAfter(Slot newer, Slot slot);
    void unlink(Slot slot);

    TreeShape &shape;
    Channel channel;
    const Slot capacity;
    std::vector<Entry> entries;
    std::vector<Slot> vacant;
    Slot size = 0;
};

} // namespace secnvm::kv

#endif // SECNVM_KV_TREE_CACHE_HH
