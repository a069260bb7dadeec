#include "mem/secure/nvmm/schemes/o3.hh"

#include <algorithm>

namespace secnvm::nvmm
{

OutOfOrderUpdates::OutOfOrderUpdates(const SchemeParts &parts)
    : Scheme(parts), parked(size_t(context.config.ettEntries) * context.cores),
      commits(parts)
{}

void
OutOfOrderUpdates::reachedNode(Persist &persist)
{
    if (ett.mayUpdate(persist))
        startNode(persist);
    else
        parkedOf(persist.epoch).push_back(&persist);
}

void
OutOfOrderUpdates::startNode(Persist &persist)
{
    scheduler.updateNode(persist, HashUnit::Pipelined);
}

void
OutOfOrderUpdates::nodeUpdated(Persist &persist)
{
    const unsigned level = persist.pendingNode.level + 1;
    if (persist.rootHashed()) {
        commits.rootHashed(persist);
        reachedRoot(persist);
    } else {
        pass(persist, level);
        reachedNode(persist);
    }
}

void
OutOfOrderUpdates::reachedRoot(Persist &persist)
{
    commits.updateDone(persist);
    scheduler.finish(persist);
}

void
OutOfOrderUpdates::pass(const Persist &persist, unsigned level)
{
    if (ett.pass(persist, level))
        resume(persist.epoch + 1);
}

bool
OutOfOrderUpdates::unpark(const Persist &persist)
{
    auto &waiting = parkedOf(persist.epoch);
    const auto found = std::find(waiting.rbegin(), waiting.rend(), &persist);
    if (found == waiting.rend())
        return false;
    waiting.erase(std::next(found).base());
    return true;
}

void
OutOfOrderUpdates::resume(EpochId epoch)
{
    auto &waiting = parkedOf(epoch);
    if (waiting.empty() || !ett.mayUpdate(*waiting.front()))
        return;
    for (Persist *persist : waiting)
        startNode(*persist);
    waiting.clear();
}

void
OutOfOrderUpdates::epochCompleted(EpochId epoch)
{
    resume(epoch + 1);
    commits.review();
}

namespace
{

const SchemeRegistration<OutOfOrderUpdates>
    o3Scheme("o3",
             "Epoch persistency; tree updates out of order within an epoch",
             {Persistency::Epoch}, {EpochCommit::paramSpec()});

} // anonymous namespace

} // namespace secnvm::nvmm
