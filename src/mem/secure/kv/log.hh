// All that passes between the untrusted host and the trusted verifiers: a log
// of calls, each answered in place. A call holds values, never a reference.

#ifndef SECNVM_KV_LOG_HH
#define SECNVM_KV_LOG_HH

#include <array>
#include <cstdint>
#include <optional>

#include "mem/secure/base/crypto.hh"
#include "mem/secure/base/errors.hh"
#include "mem/secure/kv/key.hh"

namespace secnvm::kv
{

// A verifier or a client has caught the host.
class Violation : public RunError
{
  public:
    using RunError::RunError;
};

// A data record's value; nothing for a key that is not in the database.
using Datum = std::optional<uint64_t>;

// Half of a Merkle record: the top of the subtree on that side.
struct Pointer
{
    // Its code less the record's own, or 0 for an empty side. Equal subtrees
    // therefore have equal hashes, wherever they are.
    uint64_t offset = 0;
    Digest hash{};
    // The target has left for a write set, so `hash` protects nothing.
    bool deferred = false;

    Key
    target(Key holder) const
    {
        return offset ? Key(holder.code() + offset) : Key();
    }
    void
    aim(Key holder, Key target)
    {
        offset = target.code() - holder.code();
    }
};

// The kind of a record's key says which member counts.
struct Value
{
    Datum datum;
    std::array<Pointer, 2> pointers;
};

// An epoch in the upper half, and a tick of a Lamport clock in the lower.
using Stamp = uint64_t;

constexpr Stamp
stampAt(uint64_t epoch, uint64_t tick = 0)
{
    return epoch << 32 | tick;
}

constexpr uint64_t
epochOf(Stamp stamp)
{
    return stamp >> 32;
}

// A nonce holds its client's number above a counter. Client n talks to
// verifier n alone, so verifiers need not share the nonces they have seen.
constexpr unsigned NonceCounterBits = 48;

struct Request
{
    uint64_t key = 0;
    // What a put writes; nothing for a get.
    Datum written;
    uint64_t nonce = 0;
    // The client's, over a put.
    Block128 mac{};
};

// A verifier's word on a request, or on a whole epoch. Where verification is
// deferred, the first is provisional until the second comes.
struct Receipt
{
    uint64_t epoch = 0;
    Block128 mac{};
};

using Slot = uint32_t;
constexpr Slot NoSlot = ~Slot(0);

enum class Op
{
    // Cache `key` and `value` in `slot`, checked by the hash in `parent`.
    AddMerkle,
    // Cache a new, empty record `key` in `slot`, and link it below `parent`.
    Insert,
    // Leave the record in `slot` to the protection of `parent`.
    EvictMerkle,
    // Bring its parent's hash up to date, but keep the record in `slot`.
    Propagate,
    // Cache `key` and `value` in `slot` on trust, as written at `stamp`.
    AddDeferred,
    // Leave the record in `slot` to the write set, at `stamp`.
    EvictDeferred,
    // Carry out `request` on the data record in `slot`.
    Get,
    Put,
    // Answer `request` with nothing, as the Merkle record in `slot` proves.
    GetAbsent,
    // Let an empty verifier that serves no client begin as a new one.
    Restart,
    // Hand in this verifier's sets for its oldest open epoch.
    CloseEpoch,
};

struct Call
{
    Op op = Op::Get;
    unsigned verifier = 0;
    Slot slot = 0;
    Slot parent = NoSlot;
    Key key;
    Value value;
    Stamp stamp = 0;
    Request request;
};

struct Reply
{
    // The new hash in the parent, if the call changed it.
    std::optional<Digest> hash;
    // For a request, and for the CloseEpoch that completes an epoch.
    Receipt receipt;
};

class Log
{
  public:
    virtual ~Log() = default;

    // Throws Violation.
    virtual Reply submit(const Call &call) = 0;
};

} // namespace secnvm::kv

#endif // SECNVM_KV_LOG_HH
