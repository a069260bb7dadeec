// What the cores of one machine share.

#ifndef SECNVM_REPLAY_CORE_UNCORE_HH
#define SECNVM_REPLAY_CORE_UNCORE_HH

#include "mem/secure/base/event_queue.hh"
#include "mem/secure/nvmm/secure_memory.hh"
#include "replay/core/latencies.hh"
#include "replay/core/memory_port.hh"

namespace secnvm::replay
{

struct Uncore
{
    EventQueue &events;
    nvmm::SecureMemory &memory;
    MemoryPort &port;
    Latencies latencies;
};

} // namespace secnvm::replay

#endif // SECNVM_REPLAY_CORE_UNCORE_HH
