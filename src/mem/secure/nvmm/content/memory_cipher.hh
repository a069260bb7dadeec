// The keyed functions of secure memory: the organisation's cipher and tree
// hash, and stateful MACs over (ciphertext, address, counter) by AES-CMAC. It
// also knows what untouched memory holds: encrypted zeros, counters at 0,
// valid MACs, and the tree over those.

#ifndef SECNVM_NVMM_CONTENT_MEMORY_CIPHER_HH
#define SECNVM_NVMM_CONTENT_MEMORY_CIPHER_HH

#include <vector>

#include "mem/secure/base/crypto.hh"
#include "mem/secure/nvmm/organization/organization.hh"

namespace secnvm::nvmm
{

class MemoryCipher
{
  public:
    // Throws InputError if a hash would be too short to trust.
    MemoryCipher(const Organization &organization, uint64_t seed);

    // With no cipher, these change nothing.
    LineData encrypt(const LineData &text, Addr line, Counter counter);
    LineData decrypt(const LineData &text, Addr line, Counter counter);
    // In counter mode, both.
    LineData
    applyPad(const LineData &text, Addr line, Counter counter)
    {
        return encrypt(text, line, counter);
    }

    // With no MACs, 0.
    uint64_t mac(const LineData &ciphertext, Addr line, Counter counter);

    // A running MAC of words, which starts at 0: `tag`, after one more.
    uint64_t chain(uint64_t tag, uint64_t word);

    // Cut to the width of a slot in its parent. The rest is zeros.
    NodeHash hash(const LineData &block, unsigned level);
    NodeHash hashIn(const LineData &parent, NodeLabel child) const;
    void putHash(LineData &parent, NodeLabel child,
                 const NodeHash &hash) const;

    // The MAC of a counter tree's block covers its counters, its address and
    // its counter in `parent`. One that was never written is all zeros.
    void seal(LineData &block, NodeLabel node, const LineData &parent);
    bool fits(const LineData &block, NodeLabel node, const LineData &parent);

    // A keyed hash of a block and of any number, such as its place.
    uint64_t digest(uint64_t key, const LineData &block);

    LineData untouched(Addr addr);
    NodeHash
    untouchedRoot() const
    {
        return firstRoot;
    }

    const Organization &organization;
    const MemoryLayout &layout;

  private:
    friend class CrashImage;

    // Of the hash of a node of this level.
    size_t hashBytes(unsigned level) const;

    uint64_t tagOf(const void *message, size_t bytes, uint64_t &calls);
    uint64_t withLowBits(uint64_t mac, Counter counter) const;

    // Calls so far, from which recovery is billed: of the tree's hash, and of
    // the cipher or the MAC. What is untouched costs nothing.
    uint64_t hashes = 0;
    uint64_t decryptions = 0;

    // Each use has messages of another length.
    AesCmac cmac;
    // By level, since all untouched nodes of one are alike.
    std::vector<LineData> untouchedNodes;
    NodeHash firstRoot{};
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_CONTENT_MEMORY_CIPHER_HH
