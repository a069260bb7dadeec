// STAR (Huang and Hua, HPCA 2021). In a lazy counter tree, a counter steps
// only when its line or its child is written. So that block carries the
// counter's low bits in its MAC, and a dirty node can be made again from its
// children. A bitmap says which nodes are dirty. Its lines are cached where
// they survive a crash, and each higher layer marks the lines below it that
// are not all 0.

#include <algorithm>
#include <list>
#include <map>
#include <set>

#include "mem/secure/nvmm/schemes/recovered_cache.hh"

namespace secnvm::nvmm
{
namespace
{

// The nodes are numbered from the top of the tree, and the bitmap's lines from
// its lowest layer.
struct StarBitmap
{
    static constexpr unsigned Bits = LineBytes * 8;

    explicit StarBitmap(const TreeGeometry &tree)
    {
        for (unsigned level = 1; level <= tree.levels(); level++)
            levelStart.push_back(levelStart.back() + tree.nodesAt(level));
        uint64_t lines = levelStart.back();
        do {
            lines = (lines - 1) / Bits + 1;
            layerStart.push_back(layerStart.back() + lines);
        } while (lines > 1);
    }

    unsigned
    layers() const
    {
        return layerStart.size() - 1;
    }

    uint64_t
    bitOf(NodeLabel node) const
    {
        return levelStart[node.level - 1] + node.index;
    }

    // Adds the nodes that a line marks, through the layers below it.
    template <typename Nodes>
    void
    walk(CrashImage &image, unsigned layer, uint64_t line, Nodes &nodes) const
    {
        if (layerStart[layer] + line >= layerStart[layer + 1])
            image.alarm();
        const LineData bits = image.readSchemeBlock(layerStart[layer] + line);
        for (unsigned word = 0; word < Bits / 64; word++) {
            for (uint64_t left = wordOf(bits, word); left; left &= left - 1) {
                const uint64_t bit =
                    line * Bits + Addr(word) * 64 + __builtin_ctzll(left);
                if (layer > 0)
                    walk(image, layer - 1, bit, nodes);
                else
                    nodes.insert(nodeOf(image, bit));
            }
        }
    }

    NodeLabel
    nodeOf(const CrashImage &image, uint64_t bit) const
    {
        const auto next =
            std::upper_bound(levelStart.begin(), levelStart.end(), bit);
        const unsigned level = next - levelStart.begin();
        if (next == levelStart.end() ||
            level <= image.organization.roots.level())
            image.alarm();
        return {level, bit - next[-1]};
    }

    std::vector<uint64_t> levelStart{0};
    std::vector<uint64_t> layerStart{0};
};

class CountersInMacs : public RecoveredCache
{
  public:
    explicit CountersInMacs(const SchemeParts &parts)
        : RecoveredCache(parts, parts.context.config.metadataWays),
          shape(context.layout.tree), lines(storage.blocksAtBoot()),
          bitmapHits(count("bitmap_hits",
                           "Changes to star's bitmap that found their line on "
                           "chip")),
          bitmapMisses(count("bitmap_misses", "Those that read it from NVM")),
          forcedWrites(count("forced_writes",
                             "Nodes that star wrote because a counter was "
                             "1023 ahead of NVM's"))
    {
        context.organization.counterBitsInMacs = CarriedBits;
    }

    void
    nodeWritten(MetadataBlock &block, MetadataBlock &parent) override
    {
        if (const auto node = dirty.extract(block.addr)) {
            storage.toggle(DigestRegister, block.addr, node.mapped().counters);
            countDigest();
            flip(shape.bitOf(block.node));
            if (node.mapped().isFull())
                context.events.after(Cycles(0), [this] { retryCommit(); });
        }
        RecoveredCache::nodeWritten(block, parent);
    }

    void
    nodeReloaded(MetadataBlock &block, const LineData &counters,
                 const LineData &stored) override
    {
        const CounterFormat &format =
            context.organization.formatOf(block.node);
        DirtyNode &node = dirty[block.addr] = {withoutMac(counters)};
        for (Addr slot = 0; slot < Arity; slot++) {
            node.ahead[slot] =
                format.read(counters, slot * LineBytes).value() -
                format.read(stored, slot * LineBytes).value();
        }
        writeIfFull(block, node);
    }

    bool
    warm(WarmPersist &persist) override
    {
        return RecoveredCache::warm(persist);
    }

    bool
    idle() const override
    {
        return readsLeft == 0;
    }

    SchemeHardware
    hardware() const override
    {
        SchemeHardware cost = RecoveredCache::hardware();
        // The bitmap's cache, its top line, and the small tree's root.
        cost.persistentBytes = Addr(Room[0] + Room[1] + 2) * LineBytes;
        cost.regionBytes = regionNeeded(context.layout);
        return cost;
    }

    static uint64_t
    regionNeeded(const MemoryLayout &layout)
    {
        return StarBitmap(layout.tree).layerStart.back() * LineBytes;
    }

    static void
    recover(CrashImage &image)
    {
        const StarBitmap bitmap(image.layout.tree);
        std::set<NodeLabel, TopDown> nodes;
        bitmap.walk(image, bitmap.layers() - 1, 0, nodes);
        uint64_t digest = 0;
        for (const NodeLabel node : nodes) {
            const LineData counters = fromChildren(image, node);
            digest ^=
                image.cipher.digest(image.layout.nodeAddr(node), counters);
            image.reload(node, counters);
        }
        if (digest != image.registers.scheme[DigestRegister])
            image.alarm();
        // As for Anubis, the bill is that of the worst case.
        const uint64_t slots = ShadowSlots::Counts(image.params).all;
        const uint64_t clean = slots - std::min<uint64_t>(slots, nodes.size());
        image.charge({(Arity + 2) * clean, 0, 3 * clean});
    }

  private:
    static constexpr unsigned CarriedBits = 10;
    static constexpr unsigned MostAhead = (1 << CarriedBits) - 1;
    // Cached lines of the lowest layer, and of those between it and the top.
    static constexpr std::array<unsigned, 2> Room{14, 2};

    struct DirtyNode
    {
        LineData counters{};
        // Of NVM's copy, for each counter.
        std::array<uint16_t, Arity> ahead{};

        bool
        isFull() const
        {
            return std::count(ahead.begin(), ahead.end(), MostAhead) > 0;
        }
    };

    uint64_t &
    count(const char *name, const char *help)
    {
        return context.stats.counter(
            {"scheme", name, "count", help, Sampled::Warmed});
    }

    static LineData
    withoutMac(LineData block)
    {
        setWord(block, NodeMacWord, 0);
        return block;
    }

    bool
    mayCommit(const Persist &persist) override
    {
        const auto node = dirty.find(persist.counterBlock->addr);
        return RecoveredCache::mayCommit(persist) &&
               (node == dirty.end() || !node->second.isFull());
    }

    void
    changed(MetadataBlock &block, unsigned slot,
            const LineData &counters) override
    {
        const auto [place, was_clean] = dirty.try_emplace(block.addr);
        DirtyNode &node = place->second;
        if (was_clean)
            flip(shape.bitOf(block.node));
        else
            storage.toggle(DigestRegister, block.addr, node.counters);
        node.counters = withoutMac(counters);
        node.ahead[slot]++;
        storage.toggle(DigestRegister, block.addr, node.counters);
        countDigest();
        writeIfFull(block, node);
    }

    void
    writeIfFull(MetadataBlock &block, const DirtyNode &node)
    {
        if (node.isFull()) {
            forcedWrites++;
            scheduler.updateParent(block);
        }
    }

    void
    flip(uint64_t bit)
    {
        for (unsigned layer = 0; layer < shape.layers(); layer++) {
            const uint64_t index =
                shape.layerStart[layer] + bit / StarBitmap::Bits;
            if (layer + 1 < shape.layers())
                fetch(index, layer > 0);
            LineData &line = lines[index];
            const bool was_empty = line == LineData{};
            line[bit % StarBitmap::Bits / 8] ^= 1U << bit % 8;
            storage.writeAtOnce(index, line, false);
            if (!was_empty && line != LineData{})
                return;
            bit /= StarBitmap::Bits;
        }
    }

    // A line is fetched only to be changed, so each victim is written.
    void
    fetch(uint64_t index, bool upper)
    {
        std::list<uint64_t> &recent = cached[upper];
        if (const auto found = std::find(recent.begin(), recent.end(), index);
            found != recent.end()) {
            bitmapHits++;
            recent.splice(recent.begin(), recent, found);
            return;
        }
        const Addr base = context.layout.schemeBase();
        bitmapMisses++;
        readsLeft++;
        device.read(base + index * LineBytes, BlockKind::Scheme,
                    [this] { readsLeft--; });
        recent.push_front(index);
        if (recent.size() > Room[upper]) {
            device.writeDurable(base + recent.back() * LineBytes,
                                BlockKind::Scheme);
            recent.pop_back();
        }
    }

    static LineData
    fromChildren(CrashImage &image, NodeLabel node)
    {
        const MemoryLayout &layout = image.layout;
        const CounterFormat &format = image.organization.formatOf(node);
        LineData block = readStale(image, node);
        for (unsigned slot = 0; slot < Arity; slot++) {
            const Addr place = Addr(slot) * LineBytes;
            uint64_t mac = 0;
            if (node.level == layout.tree.levels()) {
                mac = image.peekMac(layout.firstLineOf(node) + place);
            } else if (const NodeLabel child = layout.tree.child(node, slot);
                       child.index < layout.tree.nodesAt(child.level)) {
                mac = wordOf(image.read(layout.nodeAddr(child)), NodeMacWord);
            }
            const uint64_t stored = format.read(block, place).value();
            format.write(block, place,
                         Counter::of(stored + ((mac - stored) & MostAhead)));
        }
        return withoutMac(block);
    }

    const StarBitmap shape;
    std::map<uint64_t, LineData> lines;
    // The most recently used first.
    std::array<std::list<uint64_t>, 2> cached;
    std::unordered_map<Addr, DirtyNode> dirty;
    uint64_t readsLeft = 0;
    uint64_t &bitmapHits;
    uint64_t &bitmapMisses;
    uint64_t &forcedWrites;
};

const SchemeRegistration<CountersInMacs>
    starScheme("star",
               "STAR: each MAC carries its counter's low bits; a bitmap lists "
               "dirty nodes",
               {Persistency::Strict}, {OrderedUpdates::paramSpec()},
               RecoveredCache::defaults());

} // anonymous namespace
} // namespace secnvm::nvmm
