// The contents of the host, which exist only with functional=true: values,
// hashes and timestamps, and a copy of each verifier's clock. It fills in and
// submits the calls that the host has chosen, and decides nothing, so no count
// can depend on it.

#ifndef SECNVM_KV_PROVER_HH
#define SECNVM_KV_PROVER_HH

#include <unordered_map>
#include <vector>

#include "mem/secure/kv/clients.hh"
#include "mem/secure/kv/loaded_database.hh"

namespace secnvm::kv
{

// A record in a verifier's cache.
struct Place
{
    Key key;
    Slot slot = NoSlot;
};

class Prover
{
  public:
    struct DataRecord
    {
        Datum current;
        // What the tree holds, or last held.
        Datum inTree;
        Stamp stamp = 0;
    };

    // Untrusted memory. Records that are as loaded are left out.
    struct Memory
    {
        std::unordered_map<uint64_t, DataRecord> data;
        std::unordered_map<uint64_t, Value> tree;
    };

    Prover(const TreeShape &shape, unsigned verifiers, Log &log)
        : loaded(shape), log(log), clocks(verifiers)
    {}

    Memory memory;

    DataRecord &dataRecord(Key key);

    // Each is the call of Channel that has its name.
    void addMerkle(unsigned verifier, Place record, Place parent);
    void insert(unsigned verifier, Place record, Place parent);
    void evictMerkle(unsigned verifier, Place record, Place parent);
    void propagate(unsigned verifier, Place record, Place parent);
    void addDeferred(unsigned verifier, Place record);
    void evictDeferred(unsigned verifier, Place record);
    void lend(unsigned verifier, Place record, Place parent);
    void carryOver(unsigned verifier, Place record);
    Answer validate(unsigned verifier, Place record, const Request &request);
    void restart(unsigned verifier);
    Receipt closeEpoch(unsigned verifier);

    // Carries out a request with no verifier.
    Datum apply(const Request &request);

  private:
    DataRecord peek(Key key);
    Value merkleValue(Key key);
    Pointer &pointer(Key parent, Key child);
    void evictAt(unsigned verifier, Place record, Stamp stamp);

    LoadedDatabase loaded;
    Log &log;
    std::vector<Stamp> clocks;
    uint64_t epoch = 0;
    size_t closed = 0;
};

} // namespace secnvm::kv

#endif // SECNVM_KV_PROVER_HH
