#include "mem/secure/nvmm/controller/bmt_scheduler.hh"

#include <algorithm>
#include <utility>

#include "mem/secure/nvmm/scheme.hh"

namespace secnvm::nvmm
{

BmtScheduler::BmtScheduler(Context &context, MetadataStore &metadata,
                           DevicePort &device)
    : context(context), metadata(metadata), ptt(context.config.pttEntries),
      treeUpdates(context.stats.counter(
          {"scheduler", "tree_updates", "count",
           "Nodes hashed for updates, the root included"})),
      rootUpdates(context.stats.counter({"scheduler", "root_updates", "count",
                                         "Updates that hashed the root"})),
      coalesced(context.stats.counter(
          {"scheduler", "coalesced_persists", "count",
           "Updates that handed the rest of their path to another"}))
{
    if (!context.organization.counterTree)
        return;
    counterTree.emplace(context, metadata, device);
    counterTree->onWritten = [this](MetadataBlock &block,
                                    MetadataBlock &parent) {
        countHash(&parent);
        scheme->nodeWritten(block, parent);
    };
}

void
BmtScheduler::attach(Scheme &scheme, std::function<void(Persist &)> on_finish)
{
    this->scheme = &scheme;
    skipsPlainSteps = scheme.skipsPlainSteps;
    onFinish = std::move(on_finish);
    metadata.onUnhashed = [this](MetadataBlock &block) {
        updateParent(block);
    };
}

void
BmtScheduler::admit(Persist &persist)
{
    ptt.allocate(persist);
    persist.pendingNode = context.layout.leafOf(persist.line);
    if (persist.counterBlock)
        persist.nodeBlock = &MetadataStore::pin(*persist.counterBlock);
}

inline void
BmtScheduler::checkStep(const Persist &persist)
{
    require(persist.counterReady, "updateNode() came before counterReady()");
    require(!persist.rootHashed() && !persist.finished,
            "updateNode() came after the update's end");
    require(!persist.stepping,
            "updateNode() came before the last step's nodeUpdated()");
}

// Returns true if the step is plain so far. The caller must then see to its
// end.
[[gnu::always_inline]] inline bool
BmtScheduler::start(Persist &persist, HashUnit unit)
{
    checkStep(persist);
    if (!mayHurry() || !startsPlainly(*persist.nodeBlock)) {
        startFully(persist, unit);
        return false;
    }
    startPlainly(persist);
    context.stalls.begin(StallClock::Hashing);
    return true;
}

void
BmtScheduler::updateNode(Persist &persist, HashUnit unit)
{
    if (start(persist, unit))
        context.events.at(issueHash(unit),
                          [this, &persist] { endHash(persist); });
}

[[gnu::noinline]] void
BmtScheduler::startFully(Persist &persist, HashUnit unit)
{
    persist.stepping = true;
    if (!context.organization.hashesInTurn) {
        if (context.organization.eager)
            stepCounter(persist);
        else
            context.events.after(Cycles(0),
                                 [this, &persist] { endStep(persist); });
        return;
    }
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

inline bool
BmtScheduler::mayHurry() const
{
    return context.organization.hashesInTurn && !context.observers.any();
}

// The hash of this node could begin now, and change nothing in the caches but
// their order of use.
[[gnu::always_inline]] inline bool
BmtScheduler::startsPlainly(const MetadataBlock &node)
{
    if (!node.parentHint)
        return node.node.level == 1;
    return BlockHint{node.parentHint, node.parentAddr}.holds() &&
           node.parentHint->verified;
}

[[gnu::always_inline]] inline void
BmtScheduler::startPlainly(Persist &persist)
{
    persist.stepping = true;
    persist.parentBlock = persist.nodeBlock->parentHint;
    if (persist.parentBlock)
        metadata.hitNode(*persist.parentBlock);
}

// The step is not the last, and its end makes no block dirty or leave the
// chip.
[[gnu::always_inline]] inline bool
BmtScheduler::endsPlainly(const Persist &persist)
{
    const MetadataBlock *parent = persist.parentBlock;
    return parent && parent->dirty && !parent->root &&
           persist.nodeBlock->cached;
}

[[gnu::always_inline]] inline void
BmtScheduler::endPlainly(Persist &persist)
{
    treeUpdates++;
    persist.stepping = false;
    persist.nodeBlock->pins--;
    persist.nodeBlock = std::exchange(persist.parentBlock, nullptr);
    persist.pendingNode = persist.nodeBlock->node;
}

template <HashUnit Unit>
struct BmtScheduler::ClimbStep
{
    BmtScheduler &scheduler;
    Persist &persist;

    [[gnu::always_inline]] void
    schedule() const
    {
        scheduler.context.events.at(scheduler.issueHash(Unit), *this);
    }

    [[gnu::always_inline]] void
    operator()() const
    {
        // A copy, which the host can keep in its registers.
        const ClimbStep step = *this;
        BmtScheduler &owner = step.scheduler;
        while (endsPlainly(step.persist) &&
               startsPlainly(*step.persist.parentBlock)) {
            owner.endPlainly(step.persist);
            owner.startPlainly(step.persist);
            if (Unit == HashUnit::Pipelined ||
                !owner.context.events.leap(owner.context.config.macLatency)) {
                step.schedule();
                return;
            }
        }
        owner.endHash(step.persist);
    }
};

void
BmtScheduler::climb(Persist &persist, HashUnit unit)
{
    if (!skipsPlainSteps) {
        updateNode(persist, unit);
        return;
    }
    if (!start(persist, unit))
        return;
    if (unit == HashUnit::Pipelined)
        ClimbStep<HashUnit::Pipelined>{*this, persist}.schedule();
    else
        ClimbStep<HashUnit::PerLevel>{*this, persist}.schedule();
}

size_t
BmtScheduler::updateTogether(const Ring<Persist *> &persists, size_t from,
                             size_t to, size_t &busy)
{
    if (!skipsPlainSteps || !mayHurry())
        return from;
    size_t count = 0;
    for (to = std::min(to, from + together.size()); from < to; from++) {
        Persist &persist = *persists[from];
        if (persist.rootHashed())
            break;
        checkStep(persist);
        if (!startsPlainly(*persist.nodeBlock))
            break;
        startPlainly(persist);
        together[count++] = &persist;
    }
    busy += count;
    if (count > 0) {
        context.stalls.begin(StallClock::Hashing);
        context.events.after(context.config.macLatency, [this, count, &busy] {
            endTogether(count, busy);
        });
    }
    return from;
}

inline void
BmtScheduler::endTogether(size_t count, size_t &busy)
{
    for (size_t i = 0; i + 1 < count; i++) {
        Persist &persist = *together[i];
        if (endsPlainly(persist)) {
            endPlainly(persist);
            busy--;
        } else {
            context.stalls.begin(StallClock::Hashing);
            endHash(persist);
        }
    }
    endHash(*together[count - 1]);
}

[[gnu::noinline]] void
BmtScheduler::stepCounter(Persist &persist)
{
    context.observers.notify(&Observer::nodeRequested, persist);
    persist.parentBlock = &metadata.acquireParent(*persist.nodeBlock);
    context.stalls.begin(StallClock::Fetching);
    MetadataStore::whenVerified(*persist.parentBlock, [this, &persist] {
        context.stalls.end(StallClock::Fetching);
        context.stalls.begin(StallClock::Hashing);
        context.observers.notify(&Observer::nodeStarted, persist);
        const bool last = persist.parentBlock->root;
        context.events.after(
            context.config.macLatency * last, [this, &persist] {
                countHash(persist.parentBlock);
                counterTree->step(persist.pendingNode);
                context.observers.notify(&Observer::nodeUpdated, persist);
                endStep(persist);
                context.stalls.end(StallClock::Hashing);
            });
    });
}

void
BmtScheduler::warmPath(Addr line)
{
    for (NodeLabel node = context.layout.leafOf(line);
         node.level >= context.organization.topLevel();
         node = context.layout.tree.parent(node))
        counterTree->step(node);
}

inline Cycles
BmtScheduler::issueHash(HashUnit unit)
{
    Cycles start = context.events.now();
    if (unit == HashUnit::Pipelined) {
        start = std::max(start, nextIssue);
        nextIssue = start + Cycles(1);
    }
    return start + context.config.macLatency;
}

[[gnu::always_inline]] inline void
BmtScheduler::startHash(Persist &persist, HashUnit unit)
{
    context.stalls.begin(StallClock::Hashing);
    context.observers.notify(&Observer::nodeStarted, persist);
    context.events.at(issueHash(unit), [this, &persist] { endHash(persist); });
}

[[gnu::noinline]] void
BmtScheduler::endHash(Persist &persist)
{
    countHash(persist.parentBlock);
    context.observers.notify(&Observer::nodeUpdated, persist);
    endStep(persist);
    context.stalls.end(StallClock::Hashing);
}

void
BmtScheduler::countHash(const MetadataBlock *parent)
{
    treeUpdates++;
    rootUpdates += !parent || parent->root;
}

[[gnu::always_inline]] inline void
BmtScheduler::endStep(Persist &persist)
{
    persist.stepping = false;
    if (persist.nodeBlock)
        metadata.unpin(*persist.nodeBlock);
    MetadataBlock *block = std::exchange(persist.parentBlock, nullptr);
    if (block && block->root)
        metadata.unpin(*std::exchange(block, nullptr));
    persist.nodeBlock = block;
    persist.pendingNode = block ? block->node : NodeLabel();
    if (!block) {
        scheme->nodeUpdated(persist);
        return;
    }
    changedBy = &persist;
    const bool first = !(wasDirty = std::exchange(block->dirty, true));
    if (first)
        MetadataStore::pin(*block);
    scheme->nodeUpdated(persist);
    changedBy = nullptr;
    if (!first)
        return;
    // Only now is it known whether the tuple takes the block along.
    if (block->dirty)
        metadata.onDirty(*block);
    metadata.unpin(*block);
}

void
BmtScheduler::addNodeToTuple(Persist &persist)
{
    require(changedBy == &persist,
            "addNodeToTuple() belongs in that persist's nodeUpdated(), "
            "and not once rootHashed() is true");
    require(!persist.released && !persist.finished,
            "addNodeToTuple() came after the persist's release or finish()");
    persist.nodeBlock->dirty = wasDirty;
    persist.treeBlocks.push_back(&MetadataStore::pin(*persist.nodeBlock));
    context.observers.notify(&Observer::nodeAddedToTuple, persist);
}

void
BmtScheduler::updateParent(MetadataBlock &block)
{
    require(context.organization.lazy && block.kind != BlockKind::Mac &&
                block.verified && !block.root,
            "updateParent() needs tree_update=lazy, and a verified counter or "
            "tree block");
    if (counterTree) {
        counterTree->write(block);
        return;
    }
    blockUpdates++;
    MetadataStore::pin(block);
    MetadataBlock *parent =
        block.node.level > 1 ? &metadata.acquireParent(block) : nullptr;
    const auto hash = [this, &block, parent] {
        context.events.at(
            issueHash(HashUnit::Pipelined),
            [this, &block, parent] { endUpdate(block, parent); });
    };
    if (parent)
        MetadataStore::whenVerified(*parent, hash);
    else
        hash();
}

void
BmtScheduler::endUpdate(MetadataBlock &block, MetadataBlock *parent)
{
    blockUpdates--;
    countHash(parent);
    context.observers.notify(&Observer::metadataHashed, block.kind,
                             block.addr);
    block.unhashed = false;
    if (parent && !parent->root) {
        parent->unhashed = true;
        metadata.markDirty(*parent);
    }
    metadata.unpin(block);
    if (parent)
        metadata.unpin(*parent);
}

void
BmtScheduler::handOver(Persist &from, Persist &to)
{
    require(&from != &to && from.counterReady && !from.stepping &&
                !from.rootHashed() && !from.finished && !to.finished,
            "handOver() needs an update that is between two steps, and "
            "another that is not over");
    NodeLabel ahead = to.pendingNode;
    while (ahead.level > from.pendingNode.level)
        ahead = context.layout.tree.parent(ahead);
    require(ahead == from.pendingNode,
            "handOver() needs an update that has yet to hash the same node");
    coalesced++;
    context.observers.notify(&Observer::handedOver, from, to);
}

void
BmtScheduler::commitRoot(const Persist &persist)
{
    require(persist.rootHashed() && !(persist.durable && persist.drained),
            "commitRoot() needs a persist that has hashed the root, and is "
            "not over");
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
    require(!persist.finished, "finish() came twice");
    require(!persist.stepping,
            "finish() came before the last step's nodeUpdated()");
    if (persist.nodeBlock)
        metadata.unpin(*std::exchange(persist.nodeBlock, nullptr));
    ptt.free(persist);
    persist.finished = true;
    onFinish(persist);
}

} // namespace secnvm::nvmm
