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
    explicit StrictPersistence(const SchemeParts &parts)
        : OrderedUpdates(parts)
    {
        if (context.organization.counterTree &&
            !parts.params.is("counters", "monolithic"))
            throw InputError("a node's overflow does not survive a crash, so "
                             "with tree=counter it needs counters=monolithic");
    }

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

    Guarantee
    guarantee(Guarantee usual) const override
    {
        if (context.organization.eager)
            usual.recovers = Recovers::AtAnyCycle;
        return usual;
    }

    SchemeHardware
    hardware() const override
    {
        SchemeHardware cost = OrderedUpdates::hardware();
        cost.treeBlocksPerEntry =
            context.config.treeLevels - 1 - context.organization.roots.level();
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
