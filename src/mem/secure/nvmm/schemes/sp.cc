#include "mem/secure/nvmm/schemes/sp.hh"

namespace secnvm::nvmm
{

void
SequentialUpdates::nodeUpdated(Persist &persist)
{
    if (persist.rootHashed())
        commitOldest();
    else
        scheduler.updateNode(persist, HashUnit::PerLevel);
}

void
SequentialUpdates::startOldest()
{
    if (!started && !queue.empty() && queue.front()->counterReady) {
        started = true;
        scheduler.updateNode(*queue.front(), HashUnit::PerLevel);
    }
}

void
SequentialUpdates::commitOldest()
{
    if (!queue.front()->rootHashed() || !queue.front()->gathered)
        return;
    commit(*queue.pop());
    started = false;
    startOldest();
}

namespace
{

const SchemeRegistration<SequentialUpdates> spScheme(
    "sp", "Strict persistency; one tree update at a time, from leaf to root",
    {Persistency::Strict});

} // anonymous namespace

} // namespace secnvm::nvmm
