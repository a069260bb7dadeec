// Anubis for a Bonsai tree (AGIT; Abu Zubair and Awad, ISCA 2019). Counters
// follow Osiris, and a shadow table in NVM lists the counter and tree blocks
// that may be dirty on chip. Recovery repairs only those, so its time follows
// from the caches' size and not from the memory's. The table needs no
// protection: without an entry that is due, the tree does not fit the root.

#include <functional>
#include <set>

#include "mem/secure/nvmm/schemes/osiris.hh"
#include "mem/secure/nvmm/schemes/shadow_slots.hh"

namespace secnvm::nvmm
{
namespace
{

class AnubisBonsai : public StopLossCounters
{
  public:
    explicit AnubisBonsai(const SchemeParts &parts)
        : StopLossCounters(parts),
          listsFills(parts.params.is("agit_mode", "read")), slots(parts),
          paths(context)
    {
        context.organization.needEagerHashTree();
    }

    void
    metadataFilled(MetadataBlock &block) override
    {
        if (!listsFills || block.kind == BlockKind::Mac)
            return;
        // By then the victim has given up its entry, unless it is in use.
        fillsDue++;
        context.events.after(Cycles(0),
                             [this, &block = MetadataStore::pin(block)] {
                                 fillsDue--;
                                 list(block);
                                 metadata.unpin(block);
                             });
    }

    void
    metadataDirtied(MetadataBlock &block) override
    {
        if (block.kind != BlockKind::Mac)
            list(block);
    }

    // The port keeps writes in order, so the block's write-back is durable
    // before another takes its entry.
    void
    metadataEvicted(MetadataBlock &block) override
    {
        slots.release(block.addr);
    }

    // A node must not leave the chip ahead of the root, with no entry to say
    // so.
    void
    nodeUpdated(Persist &persist) override
    {
        if (!persist.rootHashed())
            paths[persist].nodes.push_back(
                &MetadataStore::pin(*persist.nodeBlock));
        else
            paths[persist].writesNeeded = writesBegun;
        StopLossCounters::nodeUpdated(persist);
    }

    bool
    warm(WarmPersist &persist) override
    {
        return StopLossCounters::warm(persist);
    }

    bool
    idle() const override
    {
        return fillsDue == 0;
    }

    SchemeHardware
    hardware() const override
    {
        SchemeHardware cost = StopLossCounters::hardware();
        cost.registers = 1;
        cost.regionBytes = slots.counts.all * sizeof(Addr);
        return cost;
    }

    static void
    recover(CrashImage &image)
    {
        const MemoryLayout &layout = image.layout;
        std::set<Addr> counters;
        // Lower levels have higher addresses, and come first.
        std::set<Addr, std::greater<>> nodes;
        const uint64_t blocks =
            (ShadowSlots::sizeIn(image) - 1) / PerBlock + 1;
        image.scan(layout.schemeBase(),
                   layout.schemeBase() + blocks * LineBytes,
                   [&](Addr, const LineData &block) {
                       for (unsigned word = 0; word < PerBlock; word++) {
                           const Addr addr = lineOf(wordOf(block, word));
                           if (layout.kindOf(addr) == BlockKind::Counter)
                               counters.insert(addr);
                           else if (layout.kindOf(addr) == BlockKind::Tree)
                               nodes.insert(addr);
                       }
                   });
        const uint64_t bytes =
            image.organization.counters->linesPerBlock * LineBytes;
        for (const Addr addr : counters) {
            const Addr first = layout.firstLineOf(layout.nodeAt(addr));
            repairCounters(image, first, first + bytes);
        }
        for (const Addr addr : nodes)
            repairNode(image, addr);
        chargeEmptySlots(image, counters.size(), nodes.size());
        image.persistedLevels = layout.tree.levels() - 1;
    }

  private:
    static constexpr unsigned PerBlock = LineBytes / sizeof(Addr);

    struct Path
    {
        std::vector<MetadataBlock *> nodes;
        // Once so many of the table's writes are durable, they are all listed.
        uint64_t writesNeeded = 0;
    };

    void
    list(const MetadataBlock &block)
    {
        if (slots.holds(block.addr))
            return;
        const uint64_t entry = slots.take(block);
        LineData &entries = table[entry / PerBlock];
        setWord(entries, entry % PerBlock, block.addr);
        writesBegun++;
        storage.write(entry / PerBlock, entries, [this] {
            writesDurable++;
            // This may be inside another hook.
            if (std::exchange(commitWaits, false))
                context.events.after(Cycles(0), [this] { retryCommit(); });
        });
    }

    bool
    mayCommit(const Persist &persist) override
    {
        commitWaits = writesDurable < paths[persist].writesNeeded;
        return !commitWaits;
    }

    void
    commitOldest(Persist &persist) override
    {
        std::vector<MetadataBlock *> &nodes = paths[persist].nodes;
        StopLossCounters::commitOldest(persist);
        for (MetadataBlock *node : nodes)
            metadata.unpin(*node);
        nodes.clear();
    }

    static void
    repairNode(CrashImage &image, Addr addr)
    {
        const TreeGeometry &tree = image.layout.tree;
        const NodeLabel node = image.layout.nodeAt(addr);
        const uint64_t below = tree.nodesAt(node.level + 1);
        LineData block = image.cipher.untouched(addr);
        for (unsigned slot = 0; slot < tree.arity(node.level); slot++) {
            if (const NodeLabel child = tree.child(node, slot);
                child.index < below)
                image.cipher.putHash(
                    block, child,
                    image.cipher.hash(image.read(image.layout.nodeAddr(child)),
                                      child.level));
        }
        image.write(addr, block);
    }

    // An entry is never cleared, so a machine that has run for long has a full
    // table. In a shared cache the rest are taken for counter blocks.
    static void
    chargeEmptySlots(CrashImage &image, uint64_t counters, uint64_t nodes)
    {
        const ShadowSlots::Counts slots(image.params);
        const uint64_t used = counters + (slots.nodes > 0 ? 0 : nodes);
        const uint64_t leaves =
            slots.counters - std::min(slots.counters, used);
        const uint64_t lines =
            leaves * image.organization.counters->linesPerBlock;
        const uint64_t macs =
            image.organization.macBlocks ? lines / MacsPerBlock : 0;
        image.charge({leaves + lines + macs, leaves, 0, lines});
        const uint64_t parents = slots.nodes - std::min(slots.nodes, nodes);
        const uint64_t children =
            parents * image.layout.tree.arity(image.layout.tree.levels() - 1);
        image.charge({children, parents, children});
    }

    const bool listsFills;
    ShadowSlots slots;
    PerPersist<Path> paths;
    FlatMap<LineData> table;
    uint64_t writesBegun = 0;
    uint64_t writesDurable = 0;
    unsigned fillsDue = 0;
    bool commitWaits = false;
};

ParamSpecs
agitParamSpecs()
{
    ParamSpecs specs = StopLossCounters::paramSpecs();
    specs.push_back(
        ParamSpec::choice("agit_mode", {"plus", "read"},
                          "The shadow table lists a block when it first "
                          "changes on chip, or when it is fetched"));
    return specs;
}

const SchemeRegistration<AnubisBonsai> agitScheme(
    "agit",
    "Anubis for a Bonsai tree: osiris, with a table of the dirty blocks",
    {Persistency::Strict}, agitParamSpecs(),
    {{"persist_on", "writeback"}, {"tree_levels", "auto"}});

} // anonymous namespace
} // namespace secnvm::nvmm
