// Strict persistence: each write-back is durable together with every node on
// its path, so recovery has nothing to do. It is unrelated to strict
// persistency, which is an order of stores.

#include "mem/secure/nvmm/crash/crash_image.hh"
#include "mem/secure/nvmm/schemes/pipeline.hh"

namespace secnvm::nvmm
{
namespace
{

class StrictPersistence : public OrderedUpdates
{
  public:
    using OrderedUpdates::OrderedUpdates;

    void
    nodeUpdated(Persist &persist) override
    {
        if (!persist.rootHashed())
            scheduler.addNodeToTuple(persist);
        OrderedUpdates::nodeUpdated(persist);
    }

    bool
    warm(WarmPersist &persist) override
    {
        persist.treeLevels = context.config.treeLevels - 1;
        return true;
    }

    SchemeHardware
    hardware() const override
    {
        SchemeHardware cost = OrderedUpdates::hardware();
        cost.treeBlocksPerEntry = context.config.treeLevels - 1;
        return cost;
    }

    static void
    recover(CrashImage &image)
    {
        image.persistedLevels = image.layout.tree.levels() - 1;
    }
};

const SchemeRegistration<StrictPersistence> strictScheme(
    "strict", "Strict persistence: a write-back persists its whole tree path",
    {Persistency::Strict}, {OrderedUpdates::paramSpec()},
    {{"persist_on", "writeback"}, {"tree_levels", "auto"}});

} // anonymous namespace
} // namespace secnvm::nvmm
