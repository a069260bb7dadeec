// For a scheme that brings back the dirty nodes of a lazy counter tree after a
// crash. It hears of each change to a node in the cycle in which the cause of
// that change becomes durable, and must make its own record durable with it.
//
// A persistent register vouches for the record. The papers make that the root
// of a small hash tree on chip, whose hashes are counted and waited for here.
// Its value is the XOR of keyed hashes, which detects the same changes.

#ifndef SECNVM_NVMM_SCHEMES_RECOVERED_CACHE_HH
#define SECNVM_NVMM_SCHEMES_RECOVERED_CACHE_HH

#include "mem/secure/nvmm/schemes/pipeline.hh"
#include "mem/secure/nvmm/schemes/shadow_slots.hh"

namespace secnvm::nvmm
{

class RecoveredCache : public OrderedUpdates
{
  public:
    static SchemeDefaults
    defaults()
    {
        return {{"counters", "monolithic"}, {"macs", "ecc"},
                {"tree", "counter"},        {"tree_update", "lazy"},
                {"tree_levels", "auto"},    {"persist_on", "writeback"}};
    }

    // The small tree has a leaf for so many slots of the caches.
    RecoveredCache(const SchemeParts &parts, uint64_t slots_per_leaf);

    void admitted(Persist &persist) override;
    void counterReady(Persist &persist) override;
    void nodeWritten(MetadataBlock &block, MetadataBlock &parent) override;
    bool warm(WarmPersist &persist) override;

    Guarantee
    guarantee(Guarantee usual) const override
    {
        usual.recovers = Recovers::AtAnyCycle;
        return usual;
    }

    SchemeHardware
    hardware() const override
    {
        SchemeHardware cost = OrderedUpdates::hardware();
        cost.counterPerEntry = false;
        return cost;
    }

  protected:
    static constexpr unsigned Arity = 8;
    static constexpr unsigned DigestRegister = 1;

    // The counter of this slot has stepped, and the block now has `counters`.
    virtual void changed(MetadataBlock &block, unsigned slot,
                         const LineData &counters) = 0;

    bool mayCommit(const Persist &persist) override;
    void
    countDigest()
    {
        scheduler.countHashes(digestHashes);
    }

    // Reads NVM's copy of a node, and checks it against its parent, which must
    // have been recovered already.
    static LineData readStale(CrashImage &image, NodeLabel node);

    // Higher levels first.
    struct TopDown
    {
        bool
        operator()(NodeLabel a, NodeLabel b) const
        {
            return std::tie(a.level, a.index) < std::tie(b.level, b.index);
        }
    };

  private:
    struct Change
    {
        LineData counters{};
        Cycles digestAt;
    };

    void commitOldest(Persist &persist) override;

    MetadataStore &metadata;
    const bool sequential;
    const unsigned digestHashes;
    PerPersist<Change> changes;
    // The small tree takes its updates in persist order.
    Ring<Persist *> undigested;
    Cycles nextDigest;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_SCHEMES_RECOVERED_CACHE_HH
