#include "mem/secure/kv/verifier.hh"

#include <algorithm>
#include <string>
#include <utility>

namespace secnvm::kv
{

void
require(bool holds, const char *otherwise)
{
    if (!holds)
        throw Violation(std::string("verification failed: ") + otherwise);
}

Verifier::Verifier(VerifierCrypto &crypto, Slot slots,
                   std::optional<unsigned> client)
    : crypto(crypto), slots(slots), client(client)
{}

void
Verifier::loadCached(Slot slot, Key key, const Value &value)
{
    occupy(slot, key, value);
}

void
Verifier::loadDeferred(Key key, const Value &value, Stamp stamp)
{
    setsOf(stamp).written += crypto.element(key, value, stamp);
}

Verifier::Entry &
Verifier::cached(Slot slot)
{
    require(slot < cache.size() && cache[slot].key.valid(),
            "the slot is empty");
    return cache[slot];
}

Verifier::Entry &
Verifier::ancestor(Slot slot, Key key)
{
    Entry &entry = cached(slot);
    require(entry.key.isAbove(key), "the parent is not above the key");
    return entry;
}

Verifier::Entry &
Verifier::parentOf(Slot slot, Key key)
{
    Entry &entry = ancestor(slot, key);
    const Pointer &pointer = entry.value.pointers[entry.key.side(key)];
    require(pointer.target(entry.key) == key,
            "the parent does not point to the key");
    return entry;
}

// It may move the other entries, so a call does this first.
Verifier::Entry &
Verifier::occupy(Slot slot, Key key, const Value &value)
{
    require(slot < slots, "the cache has no such slot");
    require(key.valid(), "the key is malformed");
    if (slot >= cache.size())
        cache.resize(slot + 1);
    require(!cache[slot].key.valid(), "the slot is in use");
    occupied++;
    return cache[slot] = Entry{key, value};
}

void
Verifier::vacate(Entry &entry)
{
    require(entry.children[0] == NoSlot && entry.children[1] == NoSlot,
            "the record has a child in the cache");
    if (entry.parent != NoSlot) {
        Entry &parent = cache[entry.parent];
        parent.children[parent.key.side(entry.key)] = NoSlot;
    }
    entry.key = Key();
    occupied--;
}

Reply
Verifier::hashInto(Entry &parent, Entry &entry)
{
    if (!std::exchange(entry.dirty, false))
        return {};
    Pointer &pointer = parent.value.pointers[parent.key.side(entry.key)];
    pointer.hash = crypto.hash(entry.key, entry.value);
    parent.dirty = true;
    return {pointer.hash, {}};
}

void
Verifier::addMerkle(const Call &call)
{
    Entry &entry = occupy(call.slot, call.key, call.value);
    Entry &parent = parentOf(call.parent, call.key);
    const unsigned side = parent.key.side(call.key);
    const Pointer &pointer = parent.value.pointers[side];
    require(!pointer.deferred, "the record is deferred, not in the tree");
    require(parent.children[side] == NoSlot, "the record is cached already");
    require(pointer.hash == crypto.hash(call.key, call.value),
            "the value does not match the hash in its parent");
    entry.parent = call.parent;
    parent.children[side] = call.slot;
}

void
Verifier::insert(const Call &call)
{
    Entry &entry = occupy(call.slot, call.key, Value());
    Entry &parent = ancestor(call.parent, call.key);
    const unsigned side = parent.key.side(call.key);
    Pointer &pointer = parent.value.pointers[side];
    if (pointer.offset != 0) {
        // The new record splits the edge, and takes over its lower end.
        const Key below = pointer.target(parent.key);
        require(call.key.isAbove(below), "the key's place is taken");
        const unsigned lower = call.key.side(below);
        entry.value.pointers[lower] = pointer;
        entry.value.pointers[lower].aim(call.key, below);
        entry.children[lower] = parent.children[side];
        if (entry.children[lower] != NoSlot)
            cache[entry.children[lower]].parent = call.slot;
    }
    pointer = Pointer();
    pointer.aim(parent.key, call.key);
    parent.children[side] = call.slot;
    entry.parent = call.parent;
    entry.dirty = parent.dirty = true;
}

Reply
Verifier::evictMerkle(const Call &call)
{
    Entry &entry = cached(call.slot);
    Entry &parent = parentOf(call.parent, entry.key);
    if (entry.parent != call.parent) {
        Pointer &pointer = parent.value.pointers[parent.key.side(entry.key)];
        require(entry.parent == NoSlot && pointer.deferred,
                "the record never left this parent");
        pointer.deferred = false;
    }
    const Reply reply = hashInto(parent, entry);
    vacate(entry);
    return reply;
}

Reply
Verifier::propagate(const Call &call)
{
    Entry &entry = cached(call.slot);
    return hashInto(cached(entry.parent), entry);
}

EpochSets &
Verifier::setsOf(Stamp stamp)
{
    require(epochOf(stamp) - epoch < sets.size(),
            "the timestamp's epoch is not open");
    return sets[epochOf(stamp) - epoch];
}

void
Verifier::addDeferred(const Call &call)
{
    occupy(call.slot, call.key, call.value).dirty = true;
    setsOf(call.stamp).read +=
        crypto.element(call.key, call.value, call.stamp);
    // Whatever follows is later than the write that this claims to read, so
    // the host cannot supply that write from the read's own results.
    clock = std::max(clock, call.stamp + 1);
}

void
Verifier::evictDeferred(const Call &call)
{
    Entry &entry = cached(call.slot);
    require(call.stamp >= clock, "the timestamp is behind the clock");
    clock = call.stamp;
    setsOf(clock).written += crypto.element(entry.key, entry.value, clock);
    if (entry.parent != NoSlot) {
        Entry &parent = cache[entry.parent];
        parent.value.pointers[parent.key.side(entry.key)].deferred = true;
        parent.dirty = true;
    }
    vacate(entry);
}

Reply
Verifier::acknowledge(const Request &request, const Datum &read)
{
    require(client == request.nonce >> NonceCounterBits,
            "the request is for another verifier");
    require(request.nonce > lastNonce, "the nonce has been used");
    require(request.key < Key::DataKeys, "the key is malformed");
    lastNonce = request.nonce;
    const uint64_t now = epochOf(clock);
    return {{}, {now, crypto.macs.receipt(request, read, now)}};
}

Reply
Verifier::get(const Call &call)
{
    const Entry &entry = cached(call.slot);
    require(!call.request.written, "the request is not a get");
    require(entry.key == Key::data(call.request.key),
            "the slot holds another key");
    return acknowledge(call.request, entry.value.datum);
}

Reply
Verifier::put(const Call &call)
{
    Entry &entry = cached(call.slot);
    require(call.request.mac == crypto.macs.put(call.request),
            "no client made this put");
    require(entry.key == Key::data(call.request.key),
            "the slot holds another key");
    entry.value.datum = call.request.written;
    entry.dirty = true;
    return acknowledge(call.request, {});
}

Reply
Verifier::getAbsent(const Call &call)
{
    const Key key = Key::data(call.request.key);
    const Entry &entry = ancestor(call.slot, key);
    const Key below =
        entry.value.pointers[entry.key.side(key)].target(entry.key);
    require(!call.request.written, "the request is not a get");
    require(!below.covers(key), "the record does not prove the key absent");
    return acknowledge(call.request, {});
}

void
Verifier::restart()
{
    // Then nothing links what it does next to what it has done, and it might
    // as well be one more verifier, of which the protocol allows any number.
    require(occupied == 0 && !client, "the verifier cannot restart");
    clock = stampAt(epoch);
}

EpochSets
Verifier::closeEpoch()
{
    clock = std::max(clock, stampAt(++epoch));
    return std::exchange(sets[0], std::exchange(sets[1], {}));
}

} // namespace secnvm::kv
