// The host's end of the log to one verifier. Every call is counted here, by
// what the verifier must do for it, and is then made if there is a Prover.

#ifndef SECNVM_KV_CHANNEL_HH
#define SECNVM_KV_CHANNEL_HH

#include "mem/secure/kv/prover.hh"
#include "mem/secure/kv/work.hh"

namespace secnvm::kv
{

class Channel
{
  public:
    Channel(unsigned verifier, Work &work, Prover *prover)
        : verifier(verifier), work(work), prover(prover)
    {}

    void
    addMerkle(Place record, Place parent)
    {
        work.calls++;
        work.accesses++;
        work.merkleAdds++;
        countHash(record.key, true);
        if (prover)
            prover->addMerkle(verifier, record, parent);
    }

    void
    insert(Place record, Place parent)
    {
        work.calls++;
        work.accesses++;
        work.inserts++;
        if (prover)
            prover->insert(verifier, record, parent);
    }

    // A record that has not changed needs no new hash.
    void
    evictMerkle(Place record, Place parent, bool dirty)
    {
        work.calls++;
        countHash(record.key, dirty);
        if (prover)
            prover->evictMerkle(verifier, record, parent);
    }

    void propagate(Place record, Place parent);
    void addDeferred(Place record);

    // The three evictions to a write set: at the clock; out of the tree, at
    // the timestamp that its first operation claimed; and into the next epoch.
    void evictDeferred(Place record);
    void lend(Place record, Place parent);
    void carryOver(Place record);

    // Moves a deferred data record back under its parent.
    void giveBack(Place record, Place parent);

    // Given a Merkle record, it proves the key of a get absent.
    Answer validate(Place record, const Request &request);

    void restart();
    // The last verifier to close an epoch signs the verdict.
    Receipt closeEpoch(bool last);

    // Carries `count` deferred records of the same kind as `like` into the
    // next epoch, in one scan. list(visit) visits their keys; counting does
    // not need them, which makes an untouched database free to simulate.
    template <typename List>
    void
    migrate(uint64_t count, Key like, const List &list)
    {
        work.migrations += count;
        countElements(like, 2 * count);
        if (prover) {
            list([this](Key key) {
                prover->addDeferred(verifier, {key, 0});
                prover->carryOver(verifier, {key, 0});
            });
        }
    }

  private:
    void
    countHash(Key key, bool needed)
    {
        work.merkleHashes += needed;
        work.merkleBytes += needed * hashBytes(key);
    }

    // Calls that each put one element into a set.
    void
    countElements(Key key, uint64_t count = 1)
    {
        work.calls += count;
        work.multisetHashes += count;
        work.multisetBytes += count * elementBytes(key);
    }

    void
    countMac(unsigned bytes)
    {
        work.macs++;
        work.macBytes += bytes;
    }

    const unsigned verifier;
    Work &work;
    Prover *const prover;
};

} // namespace secnvm::kv

#endif // SECNVM_KV_CHANNEL_HH
