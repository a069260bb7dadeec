#include "mem/secure/nvmm/content/memory_cipher.hh"

#include <algorithm>

namespace secnvm::nvmm
{
namespace
{

// Unique for each line and counter. Its two lowest bits are left for the four
// AES blocks of a line.
std::array<uint64_t, 2>
padSeed(Addr line, Counter counter)
{
    return {(line / LineBytes << 7 | counter.minor) << 2, counter.major};
}

} // anonymous namespace

MemoryCipher::MemoryCipher(const MemoryLayout &layout, uint64_t seed)
    : layout(layout), pads(deriveKey(seed, "nvmm pad")),
      macs(deriveKey(seed, "nvmm mac")), hashes(deriveKey(seed, "nvmm tree")),
      hashBytes(
          std::min<size_t>(sizeof(NodeHash), LineBytes / layout.tree.arity())),
      untouchedNodes(layout.tree.levels() + 1)
{
    for (unsigned level = layout.tree.levels(); level > 1; level--) {
        const NodeHash child = hash(untouchedNodes[level], level);
        for (unsigned slot = 0; slot < layout.tree.arity(); slot++)
            putHash(untouchedNodes[level - 1], {level, slot}, child);
    }
}

LineData
MemoryCipher::applyPad(LineData text, Addr line, Counter counter)
{
    constexpr unsigned Blocks = LineBytes / sizeof(Block128);
    const auto seed = padSeed(line, counter);
    LineData pad;
    for (unsigned block = 0; block < Blocks; block++) {
        setWord(pad, 2 * block, seed[0] | block);
        setWord(pad, 2 * block + 1, seed[1]);
    }
    pads.encryptBlocks(pad.data(), pad.data(), Blocks);
    for (unsigned i = 0; i < LineBytes; i++)
        text[i] ^= pad[i];
    return text;
}

uint64_t
MemoryCipher::mac(const LineData &ciphertext, Addr line, Counter counter)
{
    const struct
    {
        LineData ciphertext;
        std::array<uint64_t, 2> seed;
    } message{ciphertext, padSeed(line, counter)};
    uint64_t tag = 0;
    std::memcpy(&tag, macs(&message, sizeof(message)).data(), sizeof(tag));
    return tag;
}

NodeHash
MemoryCipher::hash(const LineData &block, unsigned level)
{
    const struct
    {
        LineData block;
        uint8_t level;
    } message{block, static_cast<uint8_t>(level)};
    NodeHash result = hashes(&message, sizeof(message));
    std::fill(result.begin() + static_cast<ptrdiff_t>(hashBytes), result.end(),
              0);
    return result;
}

NodeHash
MemoryCipher::hashIn(const LineData &parent, NodeLabel child) const
{
    NodeHash result{};
    std::copy_n(&parent[layout.tree.slot(child) * hashBytes], hashBytes,
                result.begin());
    return result;
}

void
MemoryCipher::putHash(LineData &parent, NodeLabel child,
                      const NodeHash &hash) const
{
    std::copy_n(hash.begin(), hashBytes,
                &parent[layout.tree.slot(child) * hashBytes]);
}

LineData
MemoryCipher::untouched(Addr addr)
{
    LineData block{};
    switch (layout.kindOf(addr)) {
    case BlockKind::Data:
        return applyPad(block, addr, {});
    case BlockKind::Mac:
        for (unsigned slot = 0; slot < MacsPerBlock; slot++) {
            const Addr line =
                layout.firstLineOf(addr) + Addr(slot) * LineBytes;
            setWord(block, slot, mac(applyPad({}, line, {}), line, {}));
        }
        return block;
    case BlockKind::Tree:
        return untouchedNodes[layout.nodeAt(addr).level];
    default:
        return block;
    }
}

} // namespace secnvm::nvmm
