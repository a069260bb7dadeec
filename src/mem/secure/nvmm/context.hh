// What all components of one model share.

#ifndef SECNVM_NVMM_CONTEXT_HH
#define SECNVM_NVMM_CONTEXT_HH

#include "mem/secure/base/event_queue.hh"
#include "mem/secure/base/stats.hh"
#include "mem/secure/nvmm/config.hh"
#include "mem/secure/nvmm/memory_layout.hh"
#include "mem/secure/nvmm/observer.hh"
#include "mem/secure/nvmm/page_table.hh"
#include "mem/secure/nvmm/stall_clock.hh"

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
    // False for memory with no encryption, MACs or tree.
    bool secure = true;
};

struct Context
{
    Context(const ParamSet &params, SchemeTraits traits, unsigned cores,
            EventQueue &events, Stats &stats)
        : config(params), layout(config), traits(traits), cores(cores),
          events(events), stats(stats), stalls(events, stats)
    {}

    const Config config;
    const MemoryLayout layout;
    const SchemeTraits traits;
    const unsigned cores;
    EventQueue &events;
    Stats &stats;
    Observers observers;
    StallClock stalls;
    PageTable pages;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_CONTEXT_HH
