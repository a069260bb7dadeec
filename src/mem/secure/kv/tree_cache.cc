#include "mem/secure/kv/tree_cache.hh"

namespace secnvm::kv
{

void
TreeCache::open(Key top)
{
    entries.assign(1, Entry{top});
    vacant.clear();
    size = 1;
}

inline void
TreeCache::linkAfter(Slot newer, Slot slot)
{
    const Slot older = entries[newer].older;
    entries[slot].newer = newer;
    entries[slot].older = older;
    entries[newer].older = entries[older].newer = slot;
}

inline void
TreeCache::unlink(Slot slot)
{
    const Entry &entry = entries[slot];
    entries[entry.newer].older = entry.older;
    entries[entry.older].newer = entry.newer;
}

inline void
TreeCache::detach(Slot slot)
{
    Entry &parent = entries[entries[slot].parent];
    parent.children[parent.key.side(entries[slot].key)] = 0;
    parent.dirty |= entries[slot].dirty;
    unlink(slot);
    vacant.push_back(slot);
    size--;
}

inline void
TreeCache::evictOldest()
{
    const Slot slot = entries[0].newer;
    const Entry &entry = entries[slot];
    channel.evictMerkle(place(slot), place(entry.parent), entry.dirty);
    detach(slot);
}

// `parent` ends the path in use, so all that is older than it may go.
inline Slot
TreeCache::attach(Slot parent, Key key)
{
    if (size >= capacity && entries[0].newer != parent)
        evictOldest();
    Slot slot = size++;
    if (vacant.empty()) {
        entries.emplace_back();
    } else {
        slot = vacant.back();
        vacant.pop_back();
    }
    entries[slot] = Entry{key, parent};
    linkAfter(parent, slot);
    return slot;
}

inline Slot
TreeCache::step(Slot parent, Key key)
{
    const unsigned side = entries[parent].key.side(key);
    Slot slot = entries[parent].children[side];
    if (slot == 0) {
        slot = attach(parent, key);
        entries[parent].children[side] = slot;
        channel.addMerkle(place(slot), place(parent));
    } else if (entries[parent].older != slot) {
        unlink(slot);
        linkAfter(parent, slot);
    }
    return slot;
}

// Caches the Merkle records above `key`, and returns the lowest.
Slot
TreeCache::descend(Key key)
{
    for (Slot slot = 0;;) {
        const Key at = entries[slot].key;
        const Key below = shape.child(at, at.side(key));
        if (!below.isAbove(key))
            return slot;
        slot = step(slot, below);
    }
}

Slot
TreeCache::insertBelow(Slot parent, Key key)
{
    const Slot slot = attach(parent, key);
    Slot &link = entries[parent].children[entries[parent].key.side(key)];
    if (link != 0) {
        entries[slot].children[key.side(entries[link].key)] = link;
        entries[link].parent = slot;
    }
    link = slot;
    entries[slot].dirty = entries[parent].dirty = true;
    shape.insert(entries[parent].key, key);
    channel.insert(place(slot), place(parent));
    return slot;
}

Place
TreeCache::fetch(Key key, bool insert)
{
    Slot parent = descend(key);
    const Key at = entries[parent].key;
    const Key below = shape.child(at, at.side(key));
    if (below == key)
        return place(step(parent, key));
    if (!insert)
        return place(parent);
    if (below.valid())
        parent = insertBelow(parent, Key::lca(key.first(), below.first()));
    return place(insertBelow(parent, key));
}

void
TreeCache::written(Place record, bool lazy)
{
    entries[record.slot].dirty = true;
    if (lazy)
        return;
    for (Slot slot = record.slot; slot != 0; slot = entries[slot].parent) {
        channel.propagate(place(slot), place(entries[slot].parent));
        entries[slot].dirty = false;
    }
}

void
TreeCache::lend(Key key)
{
    const Place record = fetch(key, true);
    channel.lend(record, place(entries[record.slot].parent));
    entries[record.slot].dirty = true;
    detach(record.slot);
    shrinkTo(capacity);
}

void
TreeCache::giveBack(Key key)
{
    const Slot parent = descend(key);
    const Slot slot = attach(parent, key);
    channel.giveBack(place(slot), place(parent));
    entries[slot].dirty = true;
    detach(slot);
    shrinkTo(capacity);
}

void
TreeCache::shrinkTo(Slot most)
{
    while (size > most)
        evictOldest();
}

} // namespace secnvm::kv
