// One simulated computer under one scheme: its cores, the secure controller
// and the device, on one event queue. It shares nothing with other machines,
// so each may run on a thread of its own.

#ifndef SECNVM_REPLAY_MACHINE_HH
#define SECNVM_REPLAY_MACHINE_HH

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "mem/secure/base/event_queue.hh"
#include "mem/secure/base/stats.hh"
#include "mem/secure/device/device_monitor.hh"
#include "mem/secure/nvmm/secure_memory.hh"
#include "replay/core/core.hh"
#include "replay/run.hh"
#include "replay/sampling/warm_batch.hh"

namespace secnvm::replay
{

class Machine
{
  public:
    // `ipc` is the rate that the workload sustains when nothing stalls.
    Machine(const std::string &scheme, const ParamSet &params, double ipc);
    // A core for each rate.
    Machine(const std::string &scheme, const ParamSet &params,
            const std::vector<double> &ipcs);

    void
    addObserver(nvmm::Observer &observer)
    {
        memory.addObserver(observer);
    }

    // Stores that came before the run. A persistency scheme has persisted
    // them, so it owes nothing when their lines leave the caches.
    void preload(const AccessBatch &batch);

    // These throw RunError if the scheme deadlocks.

    // For a machine with one core.
    void execute(const AccessBatch &batch);

    // Runs every core until `supply` has given it null. A core asks for its
    // next batch only when simulated time has reached the end of its last.
    using Supply = std::function<const AccessBatch *(unsigned core)>;
    // It is then idle for as long as `waits` says so. Returns that time,
    // summed.
    using Waits = std::function<bool(unsigned core)>;
    Cycles execute(const Supply &supply, const Waits &waits = {});

    uint64_t
    storesCompleted(unsigned id)
    {
        return cores[id]->storeBuffer().completed();
    }

    // Lets everything in flight end, and measures from there. No count then
    // holds a part of the warm-up's work.
    void endWarmup();

    // Lets everything end, and gives the cycles measured.
    Cycles end();
    // After that: the two given, and then every statistic.
    RunResult result(uint64_t instructions, Cycles cycles);
    // Both.
    RunResult finish();

    // The rest is for sampled runs, which have one core.

    // Lets what is in flight end. Until any other call, warm() then takes
    // accesses in no time. Returns how long the backlog() took.
    Cycles beginWarming();
    void warm(const WarmBatch &batch);
    // Brings the statistics up to the latest instruction's entry into the
    // window, and gives that time as end() would.
    Cycles mark();
    // The entries in the store buffer and the controller.
    uint64_t backlog();
    bool
    warmedScheme() const
    {
        return memory.warmedScheme();
    }

    Stats stats;

  private:
    void endWarming();
    // Returns when the last instruction was done.
    Cycles drainCores();
    void runToIdle();
    void mapPages(const AccessBatch &batch);
    Cycles nextTime();
    void step();
    // Returns when the last instruction and the last persist were done.
    Cycles drain();

    std::string scheme;
    EventQueue events;
    std::unique_ptr<DeviceMonitor> device;
    nvmm::SecureMemory memory;
    MemoryPort port;
    CoreStats coreStats;
    Core core;
    std::vector<std::unique_ptr<Core>> otherCores;
    // All of those.
    std::vector<Core *> cores{&core};
    Cycles start;
    Cycles warmingSince;
};

} // namespace secnvm::replay

#endif // SECNVM_REPLAY_MACHINE_HH
