// Real bytes on the timing model's events (`functional=true`): ciphertext,
// MACs, split counters and the keyed tree. Every miss and every read is
// verified, and a failure ends the run with a RunError, as the hardware would.
//
// Metadata is on chip only while the timing model has it there, so a block
// that a scheme loses, or updates out of order, is really lost or wrong.

#ifndef SECNVM_NVMM_CONTENT_CONTENT_LAYER_HH
#define SECNVM_NVMM_CONTENT_CONTENT_LAYER_HH

#include <unordered_map>
#include <utility>
#include <vector>

#include "mem/secure/nvmm/content/persistence_domain.hh"
#include "mem/secure/nvmm/context.hh"

namespace secnvm::nvmm
{

class ContentLayer : public Observer
{
  public:
    ContentLayer(const Context &context, PersistenceDomain &domain);

    // The plaintext of the latest read.
    const LineData &
    delivered() const
    {
        return lastRead;
    }

    void stored(unsigned core, const Store &store, bool persistent) override;
    void wroteUntimed(const Store &store) override;
    void wroteBack(Addr line, const uint8_t *data) override;
    void lineRead(Addr line, bool forwarded) override;

    void captured(const Persist &persist) override;
    void counterAdvanced(const Persist &persist) override;
    void released(const Persist &persist) override;
    void
    retired(const Persist &persist) override
    {
        tuples.erase(persist.id);
    }

    void nodeUpdated(const Persist &persist) override;
    void nodeAddedToTuple(const Persist &persist) override;
    void handedOver(const Persist &from, const Persist &to) override;
    void rootCommitted(const Persist *persist) override;

    void
    metadataArrived(BlockKind, Addr addr) override
    {
        onChip[addr] = domain.read(addr);
    }
    void metadataVerified(BlockKind kind, Addr addr) override;
    void
    metadataWrittenBack(BlockKind, Addr addr) override
    {
        domain.write(addr, chip(addr));
    }
    void
    metadataDropped(BlockKind, Addr addr) override
    {
        onChip.erase(addr);
    }

    void reencryptionStarted(const Persist &persist) override;
    void groupReencrypted(const Persist &persist, unsigned group) override;

    void
    schemeRegisterSet(unsigned index, uint64_t value) override
    {
        domain.registers.scheme.at(index) = value;
    }
    void schemeBlockWritten(Addr addr, const LineData &block) override;
    void schemeBlockCopied(Addr addr, Addr from) override;

  private:
    // A node as one update left it.
    struct Snapshot
    {
        unsigned level = 0;
        uint64_t version = 0;
        LineData block{};
    };

    struct Tuple
    {
        Addr line = 0;
        LineData plaintext{};
        LineData counters{};
        Snapshot pending;
        // Nodes that older updates handed over and that it has yet to reach.
        std::vector<Snapshot> inherited;
        NodeHash root{};
        std::vector<std::pair<Addr, LineData>> treeBlocks;

        const Snapshot &newestPending() const;
    };

    // A page with locked persists, and its counters without them.
    struct Unsettled
    {
        unsigned persists = 0;
        LineData counters{};
    };

    // A copy of a block in the scheme's region, and the counter of a data
    // line.
    struct Copy
    {
        Addr from = 0;
        Counter counter;
    };

    LineData &chip(Addr addr);
    LineData newest(Addr addr) const;
    LineData &cachedLine(Addr line);
    Counter durableCounter(Addr line) const;
    LineData decrypt(Addr line, Counter counter);
    // Gives the MAC.
    uint64_t encrypt(Addr line, const LineData &plaintext, Counter counter);
    void replaceMac(Addr line, uint64_t mac);
    void reencryptAtOnce(const Tuple &tuple);
    // Applies a store to one encrypted version of its line, and gives the MAC.
    uint64_t patch(Addr place, Counter counter, const Store &store);
    void forgetCopy(Addr addr);
    [[noreturn]] void alarm(const char *what, Addr addr) const;

    const Context &context;
    const MemoryLayout &layout;
    PersistenceDomain &domain;
    MemoryCipher &cipher;

    // What the CPU's caches hold of every line that has been stored to.
    FlatMap<LineData> cached;
    FlatMap<LineData> onChip;
    FlatMap<Unsettled> unsettled;
    std::unordered_map<uint64_t, Tuple> tuples;
    NodeHash workingRoot;
    uint64_t versions = 0;
    LineData lastRead{};

    FlatMap<Copy> copies;
    // For each block, where its copies are.
    FlatMap<std::vector<Addr>> copiesOf;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_CONTENT_CONTENT_LAYER_HH
