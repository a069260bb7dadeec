// Write-through with no order on the root: a tuple drains once it is gathered,
// and its root update follows whenever it gets there. A crash in between finds
// a root that does not match the counters.

#include "mem/secure/nvmm/scheme.hh"

namespace secnvm::nvmm
{
namespace
{

class Unordered : public Scheme
{
  public:
    using Scheme::Scheme;

    void
    admitted(Persist &persist) override
    {
        wpq.unlock(persist);
    }

    void
    counterReady(Persist &persist) override
    {
        scheduler.climb(persist, HashUnit::Pipelined);
    }

    // This lets climb() leave out the hook below the root. In a copy whose
    // hook does more there, remove it.
    using OwnerOfSkippableHook = Unordered;

    void
    nodeUpdated(Persist &persist) override
    {
        if (persist.rootHashed()) {
            scheduler.commitRoot(persist);
            scheduler.finish(persist);
        } else {
            scheduler.climb(persist, HashUnit::Pipelined);
        }
    }

    bool
    warm(WarmPersist &) override
    {
        return true;
    }

    Guarantee
    guarantee(Guarantee usual) const override
    {
        usual.recovers = Recovers::Never;
        return usual;
    }
};

const SchemeRegistration<Unordered>
    unorderedScheme("unordered",
                    "Write-through with no order on the root; not recoverable",
                    {Persistency::Strict});

} // anonymous namespace

} // namespace secnvm::nvmm
