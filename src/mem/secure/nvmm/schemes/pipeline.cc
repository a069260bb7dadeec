#include "mem/secure/nvmm/schemes/pipeline.hh"

namespace secnvm::nvmm
{

void
PipelinedUpdates::nodeUpdated(Persist &persist)
{
    // Alone in the pipeline, it has nobody to wait for.
    if (most == 1 && !persist.rootHashed()) {
        scheduler.climb(persist, HashUnit::PerLevel);
        return;
    }
    busy--;
    if (persist.rootHashed()) {
        // Under a nearer root, a younger one may have got there first.
        while (left < entered && queue[left]->rootHashed())
            left++;
        commitInOrder();
    }
    step();
}

void
PipelinedUpdates::retryCommit()
{
    const bool was_full = entered == most;
    commitInOrder();
    if (was_full && entered < most)
        step();
}

void
PipelinedUpdates::step()
{
    if (busy > 0)
        return;
    if (entered < std::min(queue.size(), most) && queue[entered]->counterReady)
        entered++;
    const bool alone = usualMost == 1;
    size_t i =
        alone ? left : scheduler.updateTogether(queue, left, entered, busy);
    for (; i < entered; i++) {
        Persist &persist = *queue[i];
        if (persist.rootHashed())
            continue;
        busy++;
        if (alone)
            scheduler.climb(persist, HashUnit::PerLevel);
        else
            scheduler.updateNode(persist, HashUnit::PerLevel);
    }
}

void
PipelinedUpdates::commitInOrder()
{
    while (left > 0 && queue.front()->gathered && mayCommit(*queue.front())) {
        left--;
        entered--;
        commitOldest(*queue.pop());
    }
}

namespace
{

const SchemeRegistration<PipelinedUpdates>
    pipelineScheme("pipeline",
                   "Strict persistency; tree updates pipelined in lock step",
                   {Persistency::Strict});

} // anonymous namespace

} // namespace secnvm::nvmm
