#include "replay/sampling/warm_batch.hh"

namespace secnvm::replay
{

void
WarmBatch::addRare(const Access &access, const Addr *victims)
{
    l1Misses += access.level >= Level::L2;
    l2Misses += access.level >= Level::Llc;
    llcMisses += access.level == Level::Memory;
    writeBacks += access.writeBacks;
    if (access.flags & Record::NonTemporal)
        (access.op == Op::Store ? uncachedStores : nonTemporalLines)++;
    if (access.level == Level::Memory || access.flags & Access::Partial)
        model.steps.push_back({lineOf(access.addr), WarmStep::Read});
    if (access.op == Op::Flush && access.flags & Record::NonTemporal)
        model.steps.push_back({access.addr, WarmStep::NonTemporalLine});
    else if (access.op == Op::Flush)
        model.steps.push_back({access.addr, WarmStep::Flush});
    else if (access.op == Op::Fence)
        model.steps.push_back({0, WarmStep::Fence});
    for (unsigned i = 0; i < access.writeBacks; i++) {
        model.steps.push_back({victims[i], WarmStep::WriteBack});
        slotOfLine(dirtyLines, victims[i]) = None;
    }
}

void
WarmBatch::addTo(CoreStats &stats) const
{
    const auto count = [this](Op op) {
        return byOp[static_cast<unsigned>(op)];
    };
    stats.loads += count(Op::Load);
    stats.mispredicts += count(Op::Mispredict);
    stats.l1Accesses += count(Op::Load) + count(Op::Store) + count(Op::Fetch) +
                        count(Op::Prefetch) - uncachedStores;
    stats.l1Misses += l1Misses;
    stats.l2Misses += l2Misses;
    stats.llcMisses += llcMisses;
    stats.llcWriteBacks += writeBacks;
    stats.nonTemporalLines += nonTemporalLines;
}

void
WarmBatch::clear()
{
    model.clear();
    byOp = {};
    dirtyLines.fill(None);
    uncachedStores = nonTemporalLines = 0;
    l1Misses = l2Misses = llcMisses = writeBacks = 0;
}

} // namespace secnvm::replay
