// Which entry of one of Anubis's shadow tables stands for which counter or
// tree block. A block takes the entry of its cache slot, and holds it until
// NVM is up to date. Our caches let a victim stay on chip while it is in use,
// so that entry may still be held. The block then takes any that is free, or a
// spare one past the slots'. A persistent register tells recovery how many
// spares were ever used.

#ifndef SECNVM_NVMM_SCHEMES_SHADOW_SLOTS_HH
#define SECNVM_NVMM_SCHEMES_SHADOW_SLOTS_HH

#include <vector>

#include "mem/secure/base/flat_map.hh"
#include "mem/secure/nvmm/crash/crash_image.hh"
#include "mem/secure/nvmm/scheme.hh"

namespace secnvm::nvmm
{

class ShadowSlots
{
  public:
    static constexpr unsigned SparesRegister = 0;

    // The slots that can hold a counter block, and the others.
    struct Counts
    {
        explicit Counts(const ParamSet &params)
        {
            const bool separate = params.is("metadata_cache", "separate");
            counters =
                params.count(separate ? "counter_cache" : "metadata_cache") /
                LineBytes;
            nodes = separate ? params.count("bmt_cache") / LineBytes : 0;
            all = counters + nodes;
        }

        uint64_t counters;
        uint64_t nodes;
        uint64_t all;
    };

    explicit ShadowSlots(const SchemeParts &parts)
        : counts(parts.params), storage(parts.storage),
          taken(counts.all + storage.registerAtBoot(SparesRegister))
    {}

    bool
    holds(Addr addr) const
    {
        return entries.find(addr);
    }

    // The entry that the block holds from now on, if it did not before.
    uint64_t
    take(const MetadataBlock &block)
    {
        if (const uint64_t *entry = entries.find(block.addr))
            return *entry;
        const bool second = block.kind == BlockKind::Tree && counts.nodes > 0;
        uint64_t entry = block.slot + (second ? counts.counters : 0);
        if (!block.cached || taken[entry])
            entry = entries.size() < taken.size() ? findFree() : addSpare();
        assign(block.addr, entry);
        return entry;
    }

    void
    assign(Addr addr, uint64_t entry)
    {
        entries[addr] = entry;
        taken[entry] = true;
    }

    void
    release(Addr addr)
    {
        if (const uint64_t *entry = entries.find(addr)) {
            taken[*entry] = false;
            lastFree = *entry;
            entries.erase(addr);
        }
    }

    // The table's length.
    uint64_t
    size() const
    {
        return taken.size();
    }
    static uint64_t
    sizeIn(const CrashImage &image)
    {
        return Counts(image.params).all +
               image.registers.scheme[SparesRegister];
    }

    const Counts counts;

  private:
    uint64_t
    findFree()
    {
        while (taken[lastFree])
            lastFree = (lastFree + 1) % taken.size();
        return lastFree;
    }

    uint64_t
    addSpare()
    {
        taken.push_back(false);
        storage.setRegister(SparesRegister, taken.size() - counts.all);
        return taken.size() - 1;
    }

    SchemeStorage &storage;
    FlatMap<uint64_t> entries;
    std::vector<bool> taken;
    uint64_t lastFree = 0;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_SCHEMES_SHADOW_SLOTS_HH
