// Every hash and MAC of the protocol, and the size of what each covers. A key
// takes 32 bytes, as in the paper, and inputs fill whole blocks.

#ifndef SECNVM_KV_DIGESTS_HH
#define SECNVM_KV_DIGESTS_HH

#include "mem/secure/kv/log.hh"

namespace secnvm::kv
{

constexpr unsigned KeyBytes = 32;
constexpr unsigned PutMacBytes = KeyBytes + 16;
constexpr unsigned PutReceiptBytes = 16;
constexpr unsigned GetReceiptBytes = KeyBytes + 32;
constexpr unsigned VerdictBytes = 16;

// A Merkle value is two keys and two hashes.
constexpr unsigned
hashBytes(Key key)
{
    return key.isData() ? 64 : 128;
}

// A key, a value and a timestamp.
constexpr unsigned
elementBytes(Key key)
{
    return key.isData() ? KeyBytes + 16 : KeyBytes + 128 + 16;
}

// What an object has really computed.
struct Computed
{
    uint64_t count = 0;
    uint64_t bytes = 0;
};

class ValueHasher
{
  public:
    Digest operator()(Key key, const Value &value);

    Computed computed;

  private:
    Sha256 sha;
};

// The hash of a multiset: the sum of a keyed function over its elements. With
// exclusive or, an element that was added twice would cancel.
struct SetHash
{
    __uint128_t sum = 0;
    uint64_t elements = 0;

    void
    operator+=(const SetHash &other)
    {
        sum += other.sum;
        elements += other.elements;
    }
    bool
    operator==(const SetHash &other) const
    {
        return sum == other.sum && elements == other.elements;
    }
};

// Its key is the verifiers' secret.
class ElementHasher
{
  public:
    explicit ElementHasher(uint64_t seed);

    SetHash operator()(Key key, const Value &value, Stamp stamp);

    Computed computed;

  private:
    AesCmac prf;
};

// Its keys are shared by clients and verifiers.
class Authenticator
{
  public:
    explicit Authenticator(uint64_t seed);

    Block128 put(const Request &request);
    // `read` is what a get returned.
    Block128 receipt(const Request &request, const Datum &read,
                     uint64_t epoch);
    Block128 verdict(uint64_t epoch);

    Computed computed;

  private:
    AesCmac putMac;
    AesCmac receiptMac;
    AesCmac verdictMac;
};

} // namespace secnvm::kv

#endif // SECNVM_KV_DIGESTS_HH
