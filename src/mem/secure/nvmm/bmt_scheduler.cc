#include "mem/secure/nvmm/bmt_scheduler.hh"

#include <algorithm>
#include <utility>

#include "mem/secure/nvmm/scheme.hh"

namespace secnvm::nvmm
{

BmtScheduler::BmtScheduler(Context &context, MetadataStore &metadata)
    : context(context), metadata(metadata), ptt(context.config.pttEntries),
      treeUpdates(context.stats.counter(
          {"scheduler", "tree_updates", "count",
           "Nodes hashed for updates, the root included"})),
      rootUpdates(context.stats.counter({"scheduler", "root_updates", "count",
                                         "Updates that hashed the root"})),
      coalesced(context.stats.counter(
          {"scheduler", "coalesced_persists", "count",
           "Updates that handed the rest of their path to another"}))
{}

void
BmtScheduler::attach(Scheme &scheme, std::function<void(Persist &)> on_finish)
{
    this->scheme = &scheme;
    onFinish = std::move(on_finish);
}

void
BmtScheduler::admit(Persist &persist)
{
    ptt.allocate(persist);
    persist.pendingNode = context.layout.leafOf(persist.line);
    if (persist.counterBlock)
        persist.nodeBlock = &MetadataStore::pin(*persist.counterBlock);
}

void
BmtScheduler::updateNode(Persist &persist, HashUnit unit)
{
    assert(persist.counterReady && !persist.rootHashed() &&
           !persist.parentBlock);
    context.observers.notify(&Observer::nodeRequested, persist);
    if (persist.pendingNode.level > 1)
        persist.parentBlock = &metadata.acquireParent(*persist.nodeBlock);

    if (!persist.parentBlock || persist.parentBlock->verified) {
        startHash(persist, unit);
        return;
    }
    context.stalls.begin(StallClock::Fetching);
    MetadataStore::whenVerified(*persist.parentBlock, [this, &persist, unit] {
        context.stalls.end(StallClock::Fetching);
        startHash(persist, unit);
    });
}

void
BmtScheduler::startHash(Persist &persist, HashUnit unit)
{
    Cycles start = context.events.now();
    if (unit == HashUnit::Pipelined) {
        start = std::max(start, nextIssue);
        nextIssue = start + Cycles(1);
    }
    context.stalls.begin(StallClock::Hashing);
    context.observers.notify(&Observer::nodeStarted, persist);
    context.events.at(start + context.config.macLatency,
                      [this, &persist] { endHash(persist); });
}

void
BmtScheduler::endHash(Persist &persist)
{
    treeUpdates++;
    context.observers.notify(&Observer::nodeUpdated, persist);
    metadata.unpin(*persist.nodeBlock);
    persist.nodeBlock = std::exchange(persist.parentBlock, nullptr);
    if (persist.nodeBlock) {
        wasDirty = std::exchange(persist.nodeBlock->dirty, true);
        persist.pendingNode = persist.nodeBlock->node;
    } else {
        rootUpdates++;
        persist.pendingNode = {};
    }
    scheme->nodeUpdated(persist);
    context.stalls.end(StallClock::Hashing);
}

void
BmtScheduler::addNodeToTuple(Persist &persist)
{
    assert(!persist.rootHashed() && !persist.released);
    persist.nodeBlock->dirty = wasDirty;
    persist.treeBlocks.push_back(&MetadataStore::pin(*persist.nodeBlock));
    context.observers.notify(&Observer::nodeAddedToTuple, persist);
}

void
BmtScheduler::handOver(Persist &from, Persist &to)
{
    coalesced++;
    context.observers.notify(&Observer::handedOver, from, to);
}

void
BmtScheduler::commitRoot(const Persist &persist)
{
    assert(persist.rootHashed());
    context.observers.notify(&Observer::rootCommitted, &persist);
}

void
BmtScheduler::commitLatestRoot()
{
    context.observers.notify(&Observer::rootCommitted, nullptr);
}

void
BmtScheduler::finish(Persist &persist)
{
    assert(!persist.finished && !persist.parentBlock);
    if (persist.nodeBlock)
        metadata.unpin(*std::exchange(persist.nodeBlock, nullptr));
    ptt.free(persist);
    persist.finished = true;
    onFinish(persist);
}

} // namespace secnvm::nvmm
