#include "mem/secure/nvmm/schemes/epoch_commit.hh"

namespace secnvm::nvmm
{

ParamSpec
EpochCommit::paramSpec()
{
    return ParamSpec::choice(
        "epoch_commit", {"streaming", "atomic"},
        "An epoch's blocks drain as they come, or become durable all at once");
}

EpochCommit::EpochCommit(const SchemeParts &parts)
    : atomic(parts.params.is("epoch_commit", "atomic")),
      scheduler(parts.scheduler), wpq(parts.wpq), ett(parts.ett),
      retryAdmission(parts.retryAdmission),
      wpqEntries(parts.context.config.wpqEntries), log(parts),
      steps(size_t(parts.context.config.ettEntries) * parts.context.cores)
{}

void
EpochCommit::admitted(Persist &persist)
{
    page = PageState::NotSaved;
    locked.push(&persist);
    review();
}

void
EpochCommit::rootHashed(const Persist &persist)
{
    if (!atomic)
        scheduler.commitRoot(persist);
}

void
EpochCommit::count(const Persist &persist)
{
    if (atomic) {
        stepsOf(persist.epoch)++;
        review();
    }
}

void
EpochCommit::review()
{
    if (!atomic) {
        while (holdsOldest())
            wpq.unlock(*locked.pop());
        return;
    }
    if (ett.empty())
        return;
    const Epoch &epoch = ett[ett.oldest()];
    while (holdsOldest() && epoch.persists > spilled + wpqEntries)
        spillOne();
    if (epoch.sealed && epoch.persists > 0 &&
        stepsOf(epoch.id) == 2 * uint64_t(epoch.persists) && log.idle())
        commit();
}

void
EpochCommit::spillOne()
{
    spilled++;
    Persist &persist = *locked.pop();
    log.saveTuple(persist, [this, &persist] {
        // If that was the last thing missing, the commit must come first.
        review();
        wpq.unlock(persist);
    });
}

void
EpochCommit::commit()
{
    const EpochId epoch = ett.oldest();
    stepsOf(epoch) = spilled = 0;
    scheduler.commitLatestRoot();
    log.clear();
    while (!locked.empty() && locked.front()->epoch == epoch)
        wpq.unlock(*locked.pop());
}

bool
EpochCommit::mayReencrypt(const Persist &persist)
{
    if (atomic && page == PageState::NotSaved) {
        page = PageState::Saving;
        while (holdsOldest())
            spillOne();
        log.savePage(persist, [this] {
            page = PageState::Saved;
            retryAdmission();
        });
    }
    return !atomic || page == PageState::Saved;
}

void
EpochCommit::recover(CrashImage &image)
{
    if (image.params.is("epoch_commit", "atomic"))
        UndoLog::rollBack(image);
}

} // namespace secnvm::nvmm
