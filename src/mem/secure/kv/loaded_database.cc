#include "mem/secure/kv/loaded_database.hh"

namespace secnvm::kv
{

Value
LoadedDatabase::valueOf(Key key)
{
    Value value;
    if (key.isData()) {
        if (shape.isFull(key))
            value.datum = 0;
        return value;
    }
    for (const unsigned side : {0, 1}) {
        const Key child = shape.loadedChild(key, side);
        if (!child.valid())
            continue;
        Pointer &pointer = value.pointers[side];
        pointer.aim(key, child);
        pointer.deferred = child.height() == shape.frontierHeight;
        pointer.hash = hashOf(child);
    }
    return value;
}

const Digest &
LoadedDatabase::hashOf(Key key)
{
    const std::pair kind(key.height(), shape.isFull(key));
    const auto known = hashes.find(kind);
    if (known != hashes.end())
        return known->second;
    return hashes.emplace(kind, hash(key, valueOf(key))).first->second;
}

void
LoadedDatabase::entrust(Verifier &verifier)
{
    if (!shape.frontierHeight)
        return verifier.loadCached(0, Key::root(), valueOf(Key::root()));
    const auto defer = [&](Key key) {
        verifier.loadDeferred(key, valueOf(key), restingStamp(key, 0));
    };
    defer(Key::root());
    for (uint64_t index = 0; index < shape.frontierSize(); index++)
        defer(shape.frontier(index));
}

} // namespace secnvm::kv
