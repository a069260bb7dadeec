// The key of a record. Data keys are the leaves of one binary tree, and a
// Merkle key is a prefix of them: it names the 2^height data keys below it.

#ifndef SECNVM_KV_KEY_HH
#define SECNVM_KV_KEY_HH

#include <cstdint>

namespace secnvm::kv
{

class Key
{
  public:
    static constexpr unsigned RootHeight = 62;
    // Clients' keys are below this.
    static constexpr uint64_t DataKeys = uint64_t(1) << RootHeight;

    // No key.
    constexpr Key() = default;

    // The code is the key's place in an in-order walk of the whole tree, so a
    // subtree's codes differ from its top's by the same amounts everywhere.
    constexpr explicit Key(uint64_t code) : bits(code) {}

    static constexpr Key
    at(unsigned height, uint64_t index)
    {
        return Key((2 * index + 1) << height);
    }
    static constexpr Key
    data(uint64_t index)
    {
        return at(0, index);
    }
    static constexpr Key
    root()
    {
        return at(RootHeight, 0);
    }

    // The lowest key that covers both of these data keys.
    static constexpr Key
    lca(uint64_t a, uint64_t b)
    {
        const unsigned height = a == b ? 0 : 64 - __builtin_clzll(a ^ b);
        return at(height, a >> height);
    }

    constexpr uint64_t
    code() const
    {
        return bits;
    }
    constexpr bool
    valid() const
    {
        return bits != 0 && bits < 2 * DataKeys;
    }
    constexpr bool
    isData() const
    {
        return bits & 1;
    }
    constexpr unsigned
    height() const
    {
        return __builtin_ctzll(bits);
    }

    // The data keys that it covers are [first, end).
    constexpr uint64_t
    first() const
    {
        return (bits - span()) / 2;
    }
    constexpr uint64_t
    end() const
    {
        return first() + span();
    }

    // Whether it is `other` or an ancestor of it.
    constexpr bool
    covers(Key other) const
    {
        return other.bits > bits - span() && other.bits < bits + span();
    }
    constexpr bool
    isAbove(Key other) const
    {
        return bits != other.bits && covers(other);
    }

    // 0 if a key below it is on its left, 1 if on its right.
    constexpr unsigned
    side(Key below) const
    {
        return below.bits > bits;
    }
    constexpr Key
    half(unsigned side) const
    {
        return Key(bits - span() / 2 + side * span());
    }

    constexpr bool
    operator==(Key other) const
    {
        return bits == other.bits;
    }
    constexpr bool
    operator!=(Key other) const
    {
        return bits != other.bits;
    }

  private:
    constexpr uint64_t
    span() const
    {
        return bits & -bits;
    }

    uint64_t bits = 0;
};

} // namespace secnvm::kv

#endif // SECNVM_KV_KEY_HH
