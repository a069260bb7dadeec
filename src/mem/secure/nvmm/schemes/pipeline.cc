#include "mem/secure/nvmm/schemes/pipeline.hh"

namespace secnvm::nvmm
{

void
PipelinedUpdates::nodeUpdated(Persist &persist)
{
    busy--;
    if (persist.rootHashed()) {
        left++;
        commitInOrder();
    }
    step();
}

void
PipelinedUpdates::step()
{
    if (busy > 0)
        return;
    if (entered < queue.size() && queue[entered]->counterReady)
        entered++;
    busy = entered - left;
    for (size_t i = left; i < entered; i++)
        scheduler.updateNode(*queue[i], HashUnit::PerLevel);
}

void
PipelinedUpdates::commitInOrder()
{
    for (; left > 0 && queue.front()->gathered; left--, entered--)
        commit(*queue.pop());
}

namespace
{

const SchemeRegistration<PipelinedUpdates>
    pipelineScheme("pipeline",
                   "Strict persistency; tree updates pipelined in lock step",
                   {Persistency::Strict});

} // anonymous namespace

} // namespace secnvm::nvmm
