// One verifier thread: a bounded cache of records, a Lamport clock, and the
// hashes of its read and write sets. It believes nothing in a call.
//
// Each record is in exactly one place: a verifier's cache, under the hash in
// its Merkle parent, or in a write set. A call that would copy or invent one
// fails at once, or leaves the sets of its epoch unequal.

#ifndef SECNVM_KV_VERIFIER_HH
#define SECNVM_KV_VERIFIER_HH

#include <vector>

#include "mem/secure/kv/digests.hh"

namespace secnvm::kv
{

// Verifiers share these only to share libcrypto's set-up.
struct VerifierCrypto
{
    explicit VerifierCrypto(uint64_t seed) : element(seed), macs(seed) {}

    ValueHasher hash;
    ElementHasher element;
    Authenticator macs;
};

struct EpochSets
{
    SetHash read;
    SetHash written;
};

// Throws Violation.
void require(bool holds, const char *otherwise);

class Verifier
{
  public:
    Verifier(VerifierCrypto &crypto, Slot slots,
             std::optional<unsigned> client);

    // The two ways in which the trusted load hands over a record.
    void loadCached(Slot slot, Key key, const Value &value);
    void loadDeferred(Key key, const Value &value, Stamp stamp);

    void addMerkle(const Call &call);
    void insert(const Call &call);
    Reply evictMerkle(const Call &call);
    Reply propagate(const Call &call);
    void addDeferred(const Call &call);
    void evictDeferred(const Call &call);
    Reply get(const Call &call);
    Reply put(const Call &call);
    Reply getAbsent(const Call &call);
    void restart();
    EpochSets closeEpoch();

    uint64_t
    oldestOpenEpoch() const
    {
        return epoch;
    }

  private:
    struct Entry
    {
        Key key;
        Value value;
        // Its parent does not hold the hash of this value.
        bool dirty = false;
        // Links between records that came in through the tree.
        Slot parent = NoSlot;
        std::array<Slot, 2> children{NoSlot, NoSlot};
    };

    Entry &cached(Slot slot);
    Entry &ancestor(Slot slot, Key key);
    Entry &parentOf(Slot slot, Key key);
    Entry &occupy(Slot slot, Key key, const Value &value);
    void vacate(Entry &entry);
    Reply hashInto(Entry &parent, Entry &entry);
    EpochSets &setsOf(Stamp stamp);
    Reply acknowledge(const Request &request, const Datum &read);

    VerifierCrypto &crypto;
    const Slot slots;
    const std::optional<unsigned> client;
    std::vector<Entry> cache;
    Slot occupied = 0;
    uint64_t lastNonce = 0;
    Stamp clock = 0;
    // It and the next are open.
    uint64_t epoch = 0;
    std::array<EpochSets, 2> sets;
};

} // namespace secnvm::kv

#endif // SECNVM_KV_VERIFIER_HH
