// Follows committed micro-ops through their registers, to tell what each had
// to wait for: one earlier load, and the arithmetic since. No figure here
// includes the latency of a load, which replay simulates for itself.

#ifndef SECNVM_GEM5_TRACE_DATAFLOW_HH
#define SECNVM_GEM5_TRACE_DATAFLOW_HH

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "cpu/o3/dyn_inst.hh"

namespace gem5
{

class Dataflow
{
  public:
    // When a value is ready.
    struct Chain
    {
        // Of the loads that it comes from, the one that held it up longest:
        // its number from 1, and the tick of its result.
        uint64_t load = 0;
        Tick loaded = 0;
        uint64_t cyclesAfterLoad = 0;
        // The cycle that the front end's clock would show, were there no load.
        uint64_t computed = 0;
    };

    explicit Dataflow(Tick period) : period(period) {}

    uint64_t
    loads() const
    {
        return loadCount;
    }

    // When a micro-op can issue that the front end delivers in cycle `now`.
    Chain
    operands(const o3::DynInst &inst, uint64_t now, Tick dispatched)
    {
        Chain chain;
        chain.computed = now;
        for (size_t i = 0; i < inst.numSrcRegs(); i++) {
            if (const Chain *source = valueIn(inst.renamedSrcIdx(i)))
                join(chain, *source);
        }
        // The memory dependence predictor shows only in the times: an access
        // that it held back issues as soon as the store has executed.
        if (inst.isMemRef()) {
            join(chain, inst.isLoad() ? readBarrier : writeBarrier);
            for (const Store &store : stores) {
                if (store.executed > dispatched &&
                    store.executed <= inst.firstIssue &&
                    inst.firstIssue <= store.executed + 2 * period)
                    join(chain, store.chain);
            }
        }
        return chain;
    }

    // `loaded` says that the micro-op is a load of the trace. A fence is
    // numbered among those, since accesses wait for it as for a load.
    void
    produce(const o3::DynInst &inst, Chain chain, bool loaded)
    {
        if (inst.isWriteBarrier()) {
            writeBarrier = {++loadCount, inst.lastWakeDependents, 0, 0};
            readBarrier = inst.isReadBarrier() ? writeBarrier : readBarrier;
        } else if (loaded) {
            chain = {++loadCount, inst.lastWakeDependents, 0, 0};
        } else if (inst.firstIssue != MaxTick &&
                   inst.lastWakeDependents != MaxTick && !inst.isLoad()) {
            const uint64_t latency =
                (inst.lastWakeDependents - inst.firstIssue) / period;
            chain.cyclesAfterLoad += latency;
            chain.computed += latency;
        }
        if (inst.isStore()) {
            stores[storeCount++ % stores.size()] = {inst.lastWakeDependents,
                                                    chain};
        }
        for (size_t i = 0; i < inst.numDestRegs(); i++) {
            if (Chain *result = valueIn(inst.renamedDestIdx(i)))
                *result = chain;
        }
    }

    // For a fence of the trace that no micro-op has made.
    void
    skipFence()
    {
        loadCount++;
    }

    // The store that executed last: the one that finds a load out of order.
    Chain
    latestStore(Tick &executed) const
    {
        const Store &latest = *std::max_element(
            stores.begin(), stores.end(), [](const Store &a, const Store &b) {
                return a.executed < b.executed;
            });
        executed = latest.executed;
        return latest.chain;
    }

  private:
    struct Store
    {
        Tick executed = 0;
        Chain chain;
    };

    Chain *
    valueIn(PhysRegIdPtr reg)
    {
        if (reg->is(InvalidRegClass) || reg->isFixedMapping())
            return nullptr;
        if (reg->flatIndex() >= registers.size())
            registers.resize(reg->flatIndex() + 1);
        return &registers[reg->flatIndex()];
    }

    void
    join(Chain &chain, const Chain &source) const
    {
        const uint64_t computed = std::max(chain.computed, source.computed);
        if (source.load != 0 &&
            source.loaded + source.cyclesAfterLoad * period >=
                chain.loaded + chain.cyclesAfterLoad * period)
            chain = source;
        chain.computed = computed;
    }

    const Tick period;
    std::vector<Chain> registers;
    Chain readBarrier;
    Chain writeBarrier;
    std::array<Store, 32> stores{};
    uint64_t storeCount = 0;
    uint64_t loadCount = 0;
};

} // namespace gem5

#endif // SECNVM_GEM5_TRACE_DATAFLOW_HH
