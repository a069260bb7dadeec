#include "mem/secure/kv/digests.hh"

#include <cstring>

namespace secnvm::kv
{
namespace
{

// Fields in order, then zeros.
class Message
{
  public:
    Message &
    word(uint64_t value)
    {
        return append(&value, sizeof(value));
    }

    // Simulated keys are short, which leaves room in the field for a flag.
    Message &
    key(uint64_t code, bool flag)
    {
        return word(code).word(flag).word(0).word(0);
    }

    Message &
    pointers(const Value &value)
    {
        for (const Pointer &pointer : value.pointers) {
            key(pointer.offset, pointer.deferred);
            append(pointer.hash.data(), pointer.hash.size());
        }
        return *this;
    }

    template <typename Function>
    auto
    through(Function &function, unsigned size, Computed &computed) const
    {
        computed.count++;
        computed.bytes += size;
        return function(bytes.data(), size);
    }

  private:
    Message &
    append(const void *data, size_t size)
    {
        std::memcpy(&bytes[used], data, size);
        used += size;
        return *this;
    }

    std::array<uint8_t, elementBytes(Key::root())> bytes{};
    size_t used = 0;
};

} // anonymous namespace

Digest
ValueHasher::operator()(Key key, const Value &value)
{
    Message message;
    if (key.isData())
        message.word(value.datum.has_value()).word(value.datum.value_or(0));
    else
        message.pointers(value);
    return message.through(sha, hashBytes(key), computed);
}

ElementHasher::ElementHasher(uint64_t seed) : prf(deriveKey(seed, "kv sets"))
{}

SetHash
ElementHasher::operator()(Key key, const Value &value, Stamp stamp)
{
    Message message;
    message.key(key.code(), key.isData() && value.datum).word(stamp);
    if (key.isData())
        message.word(value.datum.value_or(0));
    else
        message.pointers(value);
    const Block128 tag = message.through(prf, elementBytes(key), computed);
    SetHash element{0, 1};
    std::memcpy(&element.sum, tag.data(), tag.size());
    return element;
}

Authenticator::Authenticator(uint64_t seed)
    : putMac(deriveKey(seed, "kv puts")),
      receiptMac(deriveKey(seed, "kv receipts")),
      verdictMac(deriveKey(seed, "kv verdicts"))
{}

Block128
Authenticator::put(const Request &request)
{
    return Message()
        .key(request.key, request.written.has_value())
        .word(request.written.value_or(0))
        .word(request.nonce)
        .through(putMac, PutMacBytes, computed);
}

Block128
Authenticator::receipt(const Request &request, const Datum &read,
                       uint64_t epoch)
{
    Message message;
    message.word(request.nonce).word(epoch);
    if (request.written)
        return message.through(receiptMac, PutReceiptBytes, computed);
    return message.key(request.key, read.has_value())
        .word(read.value_or(0))
        .through(receiptMac, GetReceiptBytes, computed);
}

Block128
Authenticator::verdict(uint64_t epoch)
{
    return Message().word(epoch).through(verdictMac, VerdictBytes, computed);
}

} // namespace secnvm::kv
