// Anubis for a counter tree (ASIT; Abu Zubair and Awad, ISCA 2019). A shadow
// table in NVM has a block for each slot of the caches. Every change to a node
// writes its entry: its address, and the low bits of its counters. Recovery
// joins those to NVM's copy, and puts the node back into its cache.

#include <map>

#include "mem/secure/nvmm/organization/counters/packed.hh"
#include "mem/secure/nvmm/schemes/recovered_cache.hh"

namespace secnvm::nvmm
{
namespace
{

class AnubisCounterTree : public RecoveredCache
{
  public:
    explicit AnubisCounterTree(const SchemeParts &parts)
        : RecoveredCache(parts, 1), slots(parts), table(storage.blocksAtBoot())
    {}

    void
    metadataEvicted(MetadataBlock &block) override
    {
        slots.release(block.addr);
    }

    void
    nodeReloaded(MetadataBlock &block, const LineData &counters,
                 const LineData &) override
    {
        const LineData own = entryOf(block, counters);
        for (const auto &[index, entry] : table) {
            if (entry == own)
                slots.assign(block.addr, index);
        }
    }

    bool
    warm(WarmPersist &persist) override
    {
        return RecoveredCache::warm(persist);
    }

    SchemeHardware
    hardware() const override
    {
        SchemeHardware cost = RecoveredCache::hardware();
        cost.registers = 1;
        cost.persistentBytes = LineBytes;
        cost.regionBytes = slots.counts.all * LineBytes;
        return cost;
    }

    static void
    recover(CrashImage &image)
    {
        const std::multimap<NodeLabel, LineData, TopDown> entries =
            readTable(image);
        uint64_t nodes = 0;
        for (auto entry = entries.begin(); entry != entries.end(); nodes++) {
            const NodeLabel node = entry->first;
            const LineData stale = readStale(image, node);
            LineData block = stale;
            // An entry is never cleared, so it may be out of date.
            for (; entry != entries.end() && entry->first == node; ++entry)
                join(image.organization.formatOf(node), block, entry->second);
            if (block != stale)
                image.reload(node, block);
        }
        // For the same reason, a machine that has run for long has no empty
        // entry.
        const uint64_t empty = ShadowSlots::sizeIn(image) - nodes;
        image.charge({2 * empty, 0, 2 * empty});
    }

  private:
    static constexpr unsigned LowBits = 49;

    static BitField
    lowBitsOf(unsigned slot)
    {
        return {64 + slot * LowBits, LowBits};
    }

    LineData
    entryOf(const MetadataBlock &block, const LineData &counters) const
    {
        const CounterFormat &format =
            context.organization.formatOf(block.node);
        LineData entry{};
        setWord(entry, 0, block.addr);
        for (unsigned slot = 0; slot < Arity; slot++)
            lowBitsOf(slot).set(
                entry, format.read(counters, Addr(slot) * LineBytes).value());
        return entry;
    }

    void
    changed(MetadataBlock &block, unsigned, const LineData &counters) override
    {
        const uint64_t index = slots.take(block);
        const auto [place, fresh] = table.try_emplace(index);
        if (!fresh)
            storage.toggle(DigestRegister, index, place->second);
        place->second = entryOf(block, counters);
        storage.toggle(DigestRegister, index, place->second);
        storage.writeAtOnce(index, place->second);
        countDigest();
    }

    static std::multimap<NodeLabel, LineData, TopDown>
    readTable(CrashImage &image)
    {
        const Addr base = image.layout.schemeBase();
        std::vector<LineData> used;
        uint64_t digest = 0;
        image.scan(base, base + ShadowSlots::sizeIn(image) * LineBytes,
                   [&](Addr addr, const LineData &entry) {
                       if (entry == LineData{})
                           return;
                       digest ^= image.cipher.digest((addr - base) / LineBytes,
                                                     entry);
                       used.push_back(entry);
                   });
        if (digest != image.registers.scheme[DigestRegister])
            image.alarm();
        std::multimap<NodeLabel, LineData, TopDown> entries;
        for (const LineData &entry : used)
            entries.emplace(image.layout.nodeAt(wordOf(entry, 0)), entry);
        return entries;
    }

    // No run is long enough for the low bits to wrap.
    static void
    join(const CounterFormat &format, LineData &block, const LineData &entry)
    {
        for (unsigned slot = 0; slot < Arity; slot++) {
            const Addr place = Addr(slot) * LineBytes;
            const uint64_t own = format.read(block, place).value();
            const uint64_t listed =
                own >> LowBits << LowBits | lowBitsOf(slot).of(entry);
            format.write(block, place, Counter::of(std::max(own, listed)));
        }
    }

    ShadowSlots slots;
    std::map<uint64_t, LineData> table;
};

const SchemeRegistration<AnubisCounterTree> asitScheme(
    "asit",
    "Anubis for a counter tree: each change to a node is written to a table",
    {Persistency::Strict}, {OrderedUpdates::paramSpec()},
    RecoveredCache::defaults());

} // anonymous namespace
} // namespace secnvm::nvmm
