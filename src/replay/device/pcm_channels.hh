// The built-in PCM, on as many channels as the parameter `channels` says.
// Consecutive lines go to consecutive channels, as in the multi-channel
// memories of gem5's standard library. They share one port, so a request that
// its channel refuses holds up those for the other channels too.

#ifndef SECNVM_REPLAY_DEVICE_PCM_CHANNELS_HH
#define SECNVM_REPLAY_DEVICE_PCM_CHANNELS_HH

#include <memory>

#include "mem/secure/base/event_queue.hh"
#include "mem/secure/base/memory_device.hh"
#include "mem/secure/base/params.hh"
#include "mem/secure/base/stats.hh"

namespace secnvm::replay
{

std::unique_ptr<MemoryDevice> makePcm(const ParamSet &params,
                                      EventQueue &events, Stats &stats);

} // namespace secnvm::replay

#endif // SECNVM_REPLAY_DEVICE_PCM_CHANNELS_HH
