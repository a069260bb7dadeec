// What is left of accesses that are not timed: the steps that the secure
// controller would see, in program order, and a count of the rest.

#ifndef SECNVM_REPLAY_SAMPLING_WARM_BATCH_HH
#define SECNVM_REPLAY_SAMPLING_WARM_BATCH_HH

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "mem/secure/sampling/warm_step.hh"
#include "replay/cache/access.hh"
#include "replay/core/core_stats.hh"

namespace secnvm::replay
{

class WarmBatch
{
  public:
    // `victims` are the access's write-backs.
    void
    add(const Access &access, const Addr *victims, bool persists)
    {
        byOp[static_cast<unsigned>(access.op)]++;
        if (!access.plain)
            addRare(access, victims);
        if (access.op != Op::Store)
            return;
        model.stores++;
        model.persistentStores += persists;
        const Addr note = persists ? None : lineOf(access.addr);
        if (std::exchange(slotOfLine(dirtyLines, access.addr), note) ==
                lineOf(access.addr) &&
            !persists)
            return;
        WarmStep &step = model.steps.emplace_back();
        step.addr = access.addr;
        step.size = access.size;
        step.stack = access.flags & Record::Stack;
    }

    // Counts what a core would have.
    void addTo(CoreStats &stats) const;

    void clear();

    // It leaves out the stores that change nothing, which are most.
    WarmSteps model;

  private:
    // No line has this address.
    static constexpr Addr None = 1;

    void addRare(const Access &access, const Addr *victims);

    // Some lines that a store has left dirty which need not persist.
    std::array<Addr, 128> dirtyLines{};
    std::array<uint64_t, workloads::NumOps> byOp{};
    uint64_t uncachedStores = 0;
    uint64_t nonTemporalLines = 0;
    uint64_t l1Misses = 0;
    uint64_t l2Misses = 0;
    uint64_t llcMisses = 0;
    uint64_t writeBacks = 0;
};

} // namespace secnvm::replay

#endif // SECNVM_REPLAY_SAMPLING_WARM_BATCH_HH
