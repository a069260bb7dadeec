// What a PersistUnit must know of its CPU that no packet tells. Every call
// that depends on gem5's CPU models or on its probe interface is made here.

#ifndef SECNVM_GEM5_CORE_VIEW_HH
#define SECNVM_GEM5_CORE_VIEW_HH

#include <functional>
#include <memory>

#include "mem/port.hh"
#include "sim/probe/probe.hh"

namespace gem5
{

class BaseCPU;
class SecureEmuLinux;
class System;

class CoreView
{
  public:
    CoreView(System &system, std::function<void()> on_fence);

    // Follows the CPU whose data port is the peer of `port`. A switch of CPUs
    // moves ports but not listeners, so this is called again after each. It
    // is fatal if there is no such CPU, or if its stores cannot be modelled.
    void follow(Port &port);

    BaseCPU &
    cpu() const
    {
        return *current;
    }

    bool
    showsFences() const
    {
        return fences != nullptr;
    }

    // Whether the CPU has exited or drained, and so has no store to come.
    bool stopped() const;

    // To be called each cycle while the CPU drains. An O3 CPU finishes that
    // only by committing an instruction, so one with no thread needs help.
    void helpToDrain();

    // Whether a request of this CPU need not persist: it is on a stack, or
    // outside the ranges that the program has marked.
    bool onStack(const Request &request) const;

  private:
    System &system;
    const std::function<void()> onFence;
    const SecureEmuLinux *workload = nullptr;
    BaseCPU *current = nullptr;
    std::unique_ptr<ProbeListener> fences;
    bool helped = false;
};

} // namespace gem5

#endif // SECNVM_GEM5_CORE_VIEW_HH
