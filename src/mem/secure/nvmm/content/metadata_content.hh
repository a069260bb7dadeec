// The bytes of counter, MAC and tree blocks. A block is on chip only while the
// timing model has it there, so one that a scheme loses, or updates out of
// order, is really lost or wrong.

#ifndef SECNVM_NVMM_CONTENT_METADATA_CONTENT_HH
#define SECNVM_NVMM_CONTENT_METADATA_CONTENT_HH

#include "mem/secure/nvmm/content/persistence_domain.hh"
#include "mem/secure/nvmm/context.hh"

namespace secnvm::nvmm
{

class MetadataContent : public Observer
{
  public:
    MetadataContent(const Context &context, PersistenceDomain &domain)
        : context(context), layout(context.layout), domain(domain)
    {}

    LineData &chip(Addr addr);
    LineData newest(Addr addr) const;
    // A write with a tuple. It is later than any write-back in the queue.
    void writeThrough(Addr addr, const LineData &block);

    // Calls change(block) on chip, in the queue and in NVM.
    template <typename Change>
    void
    changeEveryCopy(Addr addr, const Change &change)
    {
        for (FlatMap<LineData> *blocks : {&onChip, &queued}) {
            if (LineData *block = blocks->find(addr))
                change(*block);
        }
        LineData block = domain.read(addr);
        change(block);
        domain.write(addr, block);
    }

    // The counter of the line as NVM holds it, and the block with that.
    Counter durableCounter(Addr line) const;
    LineData settledCounters(Addr line) const;
    // Steps it for a persist, and gives the block. That counts as durable
    // once it is settled.
    LineData advanceCounter(Addr line);
    void settleCounter(Addr line, const LineData &block);

    uint64_t macOf(Addr line) const;
    // A MAC block changes on chip, and with `through` in NVM too.
    void setMac(Addr line, uint64_t mac, bool through);
    // For changes outside simulated time, which leave no dirty block behind.
    void replaceMac(Addr line, uint64_t mac);

    // Ends the run with a RunError, as the hardware would.
    [[noreturn]] void alarm(const char *what, Addr addr) const;

    void
    metadataArrived(BlockKind, Addr addr) override
    {
        onChip[addr] = domain.read(addr);
    }
    void metadataQueued(BlockKind, Addr addr) override;
    void metadataWrittenBack(BlockKind, Addr addr) override;
    void
    metadataDropped(BlockKind, Addr addr) override
    {
        onChip.erase(addr);
    }

  private:
    // A counter block with locked persists, as it is without them.
    struct Unsettled
    {
        unsigned persists = 0;
        LineData counters{};
    };

    const Context &context;
    const MemoryLayout &layout;
    PersistenceDomain &domain;
    FlatMap<LineData> onChip;
    FlatMap<Unsettled> unsettled;
    // Of each block, the latest write-back that the device has yet to take.
    FlatMap<LineData> queued;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_CONTENT_METADATA_CONTENT_HH
