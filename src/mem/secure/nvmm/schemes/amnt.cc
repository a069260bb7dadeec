// A Midsummer Night's Tree (AMNT; Thomas and others, ASPLOS 2024). One
// subtree, whose root is in a persistent register, has leaf persistence, and
// the rest of memory has strict persistence. Recovery rebuilds only that
// subtree. It moves to the region that has had the most of the last
// `amnt_interval` writes.

#include <map>
#include <optional>

#include "mem/secure/nvmm/crash/crash_image.hh"
#include "mem/secure/nvmm/schemes/moving_roots.hh"

namespace secnvm::nvmm
{
namespace
{

class FastSubtree : public MovingRoots
{
  public:
    explicit FastSubtree(const SchemeParts &parts)
        : MovingRoots(parts), metadata(parts.metadata),
          level(std::min<unsigned>(lastSingleLevel() +
                                       parts.params.count("amnt_level") - 1,
                                   context.config.treeLevels - 1)),
          interval(parts.params.count("amnt_interval")),
          moves(context.stats.counter(
              {"scheme", "subtree_moves", "count",
               "Times that amnt chose another fast subtree",
               Sampled::Warmed})),
          fastPersists(context.stats.counter(
              {"scheme", "subtree_persists", "count",
               "Persists inside amnt's fast subtree", Sampled::Warmed}))
    {
        for (const NodeLabel &root : context.organization.roots.added())
            fast = leader = root.index;
    }

    void
    nodeUpdated(Persist &persist) override
    {
        if (!persist.rootHashed() && !isFast(persist.line))
            scheduler.addNodeToTuple(persist);
        MovingRoots::nodeUpdated(persist);
    }

    void
    metadataDirtied(MetadataBlock &block) override
    {
        dirty[block.addr] = &block;
    }

    void
    metadataEvicted(MetadataBlock &block) override
    {
        dirty.erase(block.addr);
    }

    bool
    warm(WarmPersist &persist) override
    {
        MovingRoots::warm(persist);
        persist.treeLevels =
            isFast(persist.line) ? 0 : context.config.treeLevels - 1;
        return true;
    }

    SchemeHardware
    hardware() const override
    {
        SchemeHardware cost = MovingRoots::hardware();
        cost.treeBlocksPerEntry = context.config.treeLevels - 1;
        // The subtree's root, and its number.
        cost.persistentBytes = LineBytes + sizeof(uint64_t);
        return cost;
    }

    // What lies below the subtree's root is rebuilt regardless.
    static void
    recover(CrashImage &image)
    {
        image.persistedLevels = image.layout.tree.levels() - 1;
    }

  private:
    bool
    isFast(Addr line) const
    {
        return fast == ancestor(context.layout.leafOf(line), level).index;
    }

    bool
    note(NodeLabel leaf) override
    {
        const uint64_t region = ancestor(leaf, level).index;
        fastPersists += fast == region;
        const uint64_t count = ++history[region];
        if (count > most || (count == most && fast == region)) {
            leader = region;
            most = count;
        }
        if (++writes < interval)
            return false;
        history = {};
        writes = most = 0;
        chosen = leader;
        return fast != chosen;
    }

    // The old subtree is strict in NVM before its register is given up.
    void
    move() override
    {
        if (fast == chosen) {
            moved();
            return;
        }
        moves++;
        if (!fast) {
            enter();
            return;
        }
        for (const auto &[addr, block] : std::exchange(dirty, {})) {
            if (block->dirty)
                metadata.writeBack(MetadataStore::pin(*block),
                                   [this](MetadataBlock &written) {
                                       metadata.unpin(written);
                                   });
        }
        rootMover.drop({level, *fast}, true, [this] { enter(); });
    }

    void
    enter()
    {
        fast = chosen;
        rootMover.add({level, chosen}, [this] { moved(); });
    }

    MetadataStore &metadata;
    const unsigned level;
    const uint64_t interval;
    // Regions are numbered as the nodes of that level. At first none is fast.
    std::optional<uint64_t> fast;
    uint64_t chosen = 0;
    // The history buffer: this interval's writes, by region.
    FlatMap<uint64_t> history;
    uint64_t writes = 0;
    uint64_t leader = 0;
    uint64_t most = 0;
    // Only the fast subtree has dirty blocks.
    std::map<Addr, MetadataBlock *> dirty;
    uint64_t &moves;
    uint64_t &fastPersists;
};

const SchemeRegistration<FastSubtree> amntScheme(
    "amnt", "AMNT: leaf persistence in one hot subtree, and strict elsewhere",
    {Persistency::Strict},
    {ParamSpec::count(
         "amnt_level", "3", 1, MaxTreeLevels, "levels",
         "The level of the fast subtree's root, where 1 is the highest node "
         "with several children; at most that above the counters"),
     ParamSpec::count(
         "amnt_interval", "64", 1, 1 << 20, "writes",
         "Writes after which amnt chooses its fast subtree again"),
     OrderedUpdates::paramSpec()},
    {{"persist_on", "writeback"}, {"tree_levels", "auto"}});

} // anonymous namespace
} // namespace secnvm::nvmm
