#include "mem/secure/nvmm/content/memory_cipher.hh"

#include <algorithm>

namespace secnvm::nvmm
{

namespace
{

// Beyond it a slot is under 32 bits, and a forgery could pass by chance.
constexpr unsigned WidestFunctionalTree = 16;

} // anonymous namespace

MemoryCipher::MemoryCipher(const Organization &organization, uint64_t seed)
    : organization(organization), layout(organization.layout),
      cmac(deriveKey(seed, "nvmm mac")),
      untouchedNodes(layout.tree.levels() + 1)
{
    if (!organization.tree || organization.counterTree)
        return;
    for (unsigned level = layout.tree.levels(); level > 0; level--) {
        const unsigned arity = layout.tree.arity(level - 1);
        if (arity > WidestFunctionalTree) {
            throw InputError("functional=true needs a tree_arity of at most " +
                             std::to_string(WidestFunctionalTree) +
                             ", so that a hash has 32 bits or more");
        }
        firstRoot = hash(untouchedNodes[level], level);
        for (unsigned slot = 0; slot < arity; slot++)
            putHash(untouchedNodes[level - 1], {level, slot}, firstRoot);
    }
}

LineData
MemoryCipher::encrypt(const LineData &text, Addr line, Counter counter)
{
    if (!organization.cipher)
        return text;
    decryptions++;
    return organization.cipher->encrypt(text, line, counter);
}

LineData
MemoryCipher::decrypt(const LineData &text, Addr line, Counter counter)
{
    if (!organization.cipher)
        return text;
    decryptions++;
    return organization.cipher->decrypt(text, line, counter);
}

uint64_t
MemoryCipher::mac(const LineData &ciphertext, Addr line, Counter counter)
{
    if (!organization.macs)
        return 0;
    const struct
    {
        LineData ciphertext;
        std::array<uint64_t, 2> nonce;
    } message{ciphertext, nonceOf(line, counter)};
    return withLowBits(tagOf(&message, sizeof(message), decryptions), counter);
}

uint64_t
MemoryCipher::withLowBits(uint64_t mac, Counter counter) const
{
    const uint64_t low = (uint64_t(1) << organization.counterBitsInMacs) - 1;
    return (mac & ~low) | (counter.value() & low);
}

void
MemoryCipher::seal(LineData &block, NodeLabel node, const LineData &parent)
{
    require(organization.counterTree, "only tree=counter has MACs in nodes");
    const Counter counter = organization.formatOf(layout.tree.parent(node))
                                .read(parent, placeOf(node));
    setWord(block, NodeMacWord, counter.value());
    if (block == LineData{})
        return;
    const struct
    {
        LineData block;
        std::array<uint64_t, 3> place;
    } message{block, {node.level, node.index}};
    setWord(block, NodeMacWord,
            withLowBits(tagOf(&message, sizeof(message), hashes), counter));
}

bool
MemoryCipher::fits(const LineData &block, NodeLabel node,
                   const LineData &parent)
{
    LineData sealed = block;
    seal(sealed, node, parent);
    return sealed == block;
}

uint64_t
MemoryCipher::digest(uint64_t key, const LineData &block)
{
    const struct
    {
        LineData block;
        uint64_t key;
    } message{block, key};
    return tagOf(&message, sizeof(message), hashes);
}

uint64_t
MemoryCipher::chain(uint64_t tag, uint64_t word)
{
    const std::array<uint64_t, 2> message{tag, word};
    return tagOf(&message, sizeof(message), decryptions);
}

uint64_t
MemoryCipher::tagOf(const void *message, size_t bytes, uint64_t &calls)
{
    calls++;
    uint64_t tag = 0;
    std::memcpy(&tag, cmac(message, bytes).data(), sizeof(tag));
    return tag;
}

size_t
MemoryCipher::hashBytes(unsigned level) const
{
    require(organization.tree && level - 1 < layout.tree.levels(),
            "there is no tree, or it has no such level");
    return std::min<size_t>(sizeof(NodeHash),
                            LineBytes / layout.tree.arity(level - 1));
}

NodeHash
MemoryCipher::hash(const LineData &block, unsigned level)
{
    const size_t bytes = hashBytes(level);
    hashes++;
    NodeHash result{};
    std::copy_n(organization.tree->hash(block, level).begin(), bytes,
                result.begin());
    return result;
}

NodeHash
MemoryCipher::hashIn(const LineData &parent, NodeLabel child) const
{
    const size_t bytes = hashBytes(child.level);
    NodeHash result{};
    std::copy_n(&parent[layout.tree.slot(child) * bytes], bytes,
                result.begin());
    return result;
}

void
MemoryCipher::putHash(LineData &parent, NodeLabel child,
                      const NodeHash &hash) const
{
    const size_t bytes = hashBytes(child.level);
    std::copy_n(hash.begin(), bytes, &parent[layout.tree.slot(child) * bytes]);
}

LineData
MemoryCipher::untouched(Addr addr)
{
    const uint64_t billed = decryptions;
    LineData block{};
    const BlockKind kind = layout.kindOf(addr);
    if (kind == BlockKind::Data)
        block = encrypt(block, addr, {});
    else if (kind == BlockKind::Tree)
        block = untouchedNodes[layout.nodeAt(addr).level];
    for (unsigned slot = 0; kind == BlockKind::Mac && slot < MacsPerBlock;
         slot++) {
        const Addr line = layout.firstLineOf(addr) + Addr(slot) * LineBytes;
        setWord(block, slot, mac(encrypt({}, line, {}), line, {}));
    }
    decryptions = billed;
    return block;
}

} // namespace secnvm::nvmm
