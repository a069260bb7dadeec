// What differs between gem5's releases, and what it keeps to itself. Each
// difference is found from the code that is there, never from a version.

#ifndef SECNVM_GEM5_RELEASE_HH
#define SECNVM_GEM5_RELEASE_HH

#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <vector>

#include "cpu/o3/cpu.hh"
#include "mem/mem_ctrl.hh"
#include "params/BaseO3CPU.hh"
#include "sim/probe/probe.hh"

namespace gem5
{

// It listens for as long as it lives.
using Listener = std::shared_ptr<ProbeListener>;

template <typename Arg, typename Manager>
Listener
listen(Manager *manager, const char *point,
       const std::function<void(const Arg &)> &notify)
{
    using Kind = ProbeListenerArgFunc<Arg>;
    if constexpr (std::is_constructible_v<Kind, Manager *, const char *,
                                          decltype(notify)>)
        return std::make_shared<Kind>(manager, point, notify);
    else
        return manager->template connect<Kind>(point, notify);
}

template <typename Params>
auto
issueQueueEntries(const Params &p) -> decltype(unsigned(p.numIQEntries))
{
    return p.numIQEntries;
}

template <typename Params>
auto
issueQueueEntries(const Params &p) -> decltype(unsigned(p.instQueues.size()))
{
    unsigned entries = 0;
    for (const auto *queue : p.instQueues)
        entries += queue->numEntries();
    return entries;
}

// With no width, all is squashed at once.
inline unsigned
squashWidth(const BaseO3CPUParams &p)
{
    return std::optional<unsigned>(p.squashWidth).value_or(p.numROBEntries);
}

// Never made: they only name protected members.

struct InsideO3 : o3::CPU
{
    // Those that have committed, and are not yet on their way to the L1.
    static unsigned
    waitingStores(o3::CPU &cpu)
    {
        return (cpu.*&InsideO3::iew).ldstQueue.numStoresToWB(0);
    }
};

struct InsideMemCtrl : memory::MemCtrl
{
    // For each priority, oldest first.
    static const std::vector<memory::MemPacketQueue> &
    queuedWrites(const memory::MemCtrl &ctrl)
    {
        return ctrl.*&InsideMemCtrl::writeQueue;
    }
};

} // namespace gem5

#endif // SECNVM_GEM5_RELEASE_HH
