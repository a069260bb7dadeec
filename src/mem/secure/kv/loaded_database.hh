// The contents of the database as it was loaded: keys 0 to records - 1, each
// with the value 0. Full subtrees of one height are then equal, and one other
// subtree a height ends in the last key, so any record costs few hashes.

#ifndef SECNVM_KV_LOADED_DATABASE_HH
#define SECNVM_KV_LOADED_DATABASE_HH

#include <map>

#include "mem/secure/kv/tree_shape.hh"
#include "mem/secure/kv/verifier.hh"

namespace secnvm::kv
{

// The timestamp of a deferred record that its epoch has not touched. A data
// record's is later, because it may be lent from below a Merkle record.
constexpr Stamp
restingStamp(Key key, uint64_t epoch)
{
    return stampAt(epoch, key.isData());
}

class LoadedDatabase
{
  public:
    explicit LoadedDatabase(const TreeShape &shape) : shape(shape) {}

    // A Merkle key must be one of the loaded tree.
    Value valueOf(Key key);

    // The trusted load: with a frontier, it and the root start deferred.
    // Without one, the root starts in slot 0, where it stays.
    void entrust(Verifier &verifier);

  private:
    const Digest &hashOf(Key key);

    const TreeShape &shape;
    ValueHasher hash;
    // By height, and by whether the subtree is full.
    std::map<std::pair<unsigned, bool>, Digest> hashes;
};

} // namespace secnvm::kv

#endif // SECNVM_KV_LOADED_DATABASE_HH
