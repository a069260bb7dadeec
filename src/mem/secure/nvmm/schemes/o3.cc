#include "mem/secure/nvmm/schemes/o3.hh"

#include <algorithm>

namespace secnvm::nvmm
{

OutOfOrderUpdates::OutOfOrderUpdates(const SchemeParts &parts)
    : Scheme(parts), parked(size_t(context.config.ettEntries) * context.cores),
      commits(parts), lockStep(parts.params.is("epoch_schedule", "lockstep"))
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
    if (!lockStep) {
        scheduler.updateNode(persist, HashUnit::Pipelined);
        return;
    }
    nextStep.push_back(&persist);
    stepTogether();
}

// In an event of its own, so that all that become ready in this cycle join.
void
OutOfOrderUpdates::stepTogether()
{
    if (stepping > 0 || nextStep.empty())
        return;
    stepping = 1;
    context.events.after(Cycles(0), [this] {
        stepping = nextStep.size();
        for (Persist *persist : nextStep)
            scheduler.updateNode(*persist, HashUnit::Pipelined);
        nextStep.clear();
    });
}

void
OutOfOrderUpdates::nodeUpdated(Persist &persist)
{
    if (lockStep) {
        stepping--;
        stepTogether();
    }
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
             {Persistency::Epoch},
             {EpochCommit::paramSpec(),
              ParamSpec::choice("epoch_schedule", {"free", "lockstep"},
                                "An update moves up as soon as its epoch "
                                "holds the level, or all move up together")});

} // anonymous namespace

} // namespace secnvm::nvmm
