// What all components of one model share.

#ifndef SECNVM_NVMM_CONTEXT_HH
#define SECNVM_NVMM_CONTEXT_HH

#include <map>

#include "mem/secure/base/event_queue.hh"
#include "mem/secure/base/flat_map.hh"
#include "mem/secure/base/stats.hh"
#include "mem/secure/nvmm/config.hh"
#include "mem/secure/nvmm/controller/crypto_work.hh"
#include "mem/secure/nvmm/controller/page_table.hh"
#include "mem/secure/nvmm/controller/stall_clock.hh"
#include "mem/secure/nvmm/observer.hh"
#include "mem/secure/nvmm/organization/organization.hh"

namespace secnvm::nvmm
{

enum class Persistency
{
    // Only LLC write-backs reach memory.
    None,
    // Every persistent store is a persist, in program order.
    Strict,
    // Lines persist once an epoch, and only epochs are ordered.
    Epoch,
};

struct SchemeTraits
{
    Persistency persistency = Persistency::Strict;
    // False for plain memory, whose parts are all `none` whatever is set.
    bool secure = true;
    // At a crash a battery drains all caches, so flushes are ignored. It needs
    // Persistency::None.
    bool battery = false;
};

struct Context
{
    Context(const ParamSet &params, SchemeTraits traits, unsigned cores,
            EventQueue &events, Stats &stats)
        : organization(params), layout(organization.layout),
          config(params, layout), traits(traits), cores(cores), events(events),
          stats(stats), stalls(events, stats),
          pages(organization.counters.get()),
          crypto(params, organization, stats)
    {}

    Organization organization;
    const MemoryLayout &layout;
    const Config config;
    const SchemeTraits traits;
    const unsigned cores;
    EventQueue &events;
    Stats &stats;
    Observers observers;
    StallClock stalls;
    PageTable pages;
    CryptoWork crypto;
    // By address: the nodes of a counter tree, as of their last step.
    FlatMap<LineData> nodeCounters;
    RegisterFile bootRegisters{};
    // Of the scheme's region, by index.
    std::map<uint64_t, LineData> bootBlocks;
    WriteQueue deviceQueue;
    // The most blocks that have waited after DevicePort::writeDurable().
    uint64_t mostDurableWrites = 0;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_CONTEXT_HH
