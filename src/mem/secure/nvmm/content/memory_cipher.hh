// The keyed functions of secure memory: AES counter-mode encryption, stateful
// MACs over (ciphertext, address, counter), and the tree's hash, both
// AES-CMAC. It also knows what untouched memory holds: encrypted zeros,
// counters at 0, valid MACs, and the tree over those.

#ifndef SECNVM_NVMM_CONTENT_MEMORY_CIPHER_HH
#define SECNVM_NVMM_CONTENT_MEMORY_CIPHER_HH

#include <vector>

#include "mem/secure/base/crypto.hh"
#include "mem/secure/nvmm/content/counter_block.hh"

namespace secnvm::nvmm
{

// A node's hash, cut to the width of a slot in its parent. The rest is zeros.
using NodeHash = Block128;

class MemoryCipher
{
  public:
    MemoryCipher(const MemoryLayout &layout, uint64_t seed);

    // Encrypts, and decrypts.
    LineData applyPad(LineData text, Addr line, Counter counter);
    uint64_t mac(const LineData &ciphertext, Addr line, Counter counter);

    NodeHash hash(const LineData &block, unsigned level);
    NodeHash hashIn(const LineData &parent, NodeLabel child) const;
    void putHash(LineData &parent, NodeLabel child,
                 const NodeHash &hash) const;

    LineData untouched(Addr addr);
    NodeHash
    untouchedRoot()
    {
        return hash(untouchedNodes[1], 1);
    }

    const MemoryLayout &layout;

  private:
    Aes128 pads;
    AesCmac macs;
    AesCmac hashes;
    size_t hashBytes;
    // By level. A hash does not depend on the node's place, which its slot in
    // the parent fixes, so all untouched nodes of a level are alike.
    std::vector<LineData> untouchedNodes;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_CONTENT_MEMORY_CIPHER_HH
