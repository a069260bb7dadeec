// The whole secure NVMM model, and the only part of it that an engine sees.
// An engine reports what its cores and its LLC do; the model says when they
// may go on. All addresses are physical and below `capacity`.
//
// Before each call the engine brings the event queue up to the present, and
// after it the engine runs whatever events were added. The model calls back
// only from those events or from the device's callbacks, never from inside
// one of the calls below.

#ifndef SECNVM_NVMM_SECURE_MEMORY_HH
#define SECNVM_NVMM_SECURE_MEMORY_HH

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "mem/secure/base/event_queue.hh"
#include "mem/secure/base/memory_device.hh"
#include "mem/secure/base/params.hh"
#include "mem/secure/base/stats.hh"
#include "mem/secure/nvmm/config.hh"
#include "mem/secure/nvmm/guarantee.hh"
#include "mem/secure/nvmm/params.hh"
#include "mem/secure/sampling/warm_step.hh"

namespace secnvm::nvmm
{

class Observer;
class PersistenceDomain;
struct Restart;
struct Snapshot;

struct Store
{
    // The bytes lie in one line: the engine splits a store that crosses two.
    Addr addr = 0;
    unsigned size = 0;
    // The store need not persist, unless `persist_stack` is set.
    bool stack = false;
    // The bytes written, or null if the engine does not know them. With
    // `functional=true` a timed store then gets seeded ones.
    const uint8_t *data = nullptr;

    void
    applyTo(LineData &line) const
    {
        std::copy_n(data, size, &line[addr % LineBytes]);
    }
};

class SecureMemory
{
  public:
    // Declares the model's statistics in `stats`, in the groups
    // "persist_unit" (summed over the cores), "controller", "scheduler",
    // "counter_cache", "mac_cache" and "bmt_cache". It applies paramsFor().
    // Throws InputError.
    SecureMemory(const std::string &scheme, const ParamSet &params,
                 unsigned cores, EventQueue &events, MemoryDevice &device,
                 Stats &stats, const Restart *restart = nullptr);
    ~SecureMemory();

    Guarantee guarantee() const;
    // Whether a store persists only through a write-back, and must.
    bool persistsWriteBacks() const;
    // If so, a flush is no operation, for the engine's caches too.
    bool ignoresFlushes() const;

    void addObserver(Observer &observer);

    // The core's side. A core reports its committed stores, flushes and
    // fences in program order.

    // Reports a store that has completed in L1. If this returns false the
    // core holds the store, and reports nothing more, until the callback
    // given to onResume() runs. The store is not reported again.
    bool store(unsigned core, const Store &store);
    // If this is true, a host may report stores by their number alone.
    bool onlyCountsStores() const;
    void countStores(uint64_t all, uint64_t to_stack);
    void onResume(unsigned core, const Callback &resume);

    // clwb, clflush or clflushopt. Unless ignoresFlushes(), the engine's
    // caches clean the line after this call, and call writeBack() if it was
    // dirty. A `non_temporal` line leaves a write-combining buffer instead.
    void flush(unsigned core, Addr line, bool non_temporal = false);

    // sfence, mfence or a locked instruction. It never holds the core itself:
    // the stores that follow it wait instead.
    void fence(unsigned core);

    // The LLC's side. After a refusal the engine tries the same request again
    // when the callback given to onRetry() runs; it may be refused again.

    // `done` runs when the plaintext may be used.
    bool read(Addr line, const Callback &done);
    // Inside `done`: the decrypted, verified line. Null unless
    // `functional=true`.
    const uint8_t *deliveredLine() const;
    // A dirty line leaves the caches. `data` may be null.
    bool writeBack(Addr line, const uint8_t *data = nullptr);
    // The same for new bytes that no core has reported, such as a device's.
    // Such a line persists, whatever has carried it before.
    bool overwrite(Addr line, const uint8_t *data);
    void onRetry(const Callback &retry);

    // A write outside simulated time (the loader, a system call, an atomic
    // fast-forward). It is durable at once, and counts as nothing.
    void writeUntimed(const Store &store);

    // Closes every open epoch, as at the end of a run. The model is then on
    // its way to idle(), and may be used further.
    void closeEpochs();

    // Between the windows of a sampled run nothing is refused or held, and all
    // lasting state is kept up but the content. The device must take no time
    // meanwhile.
    //
    // Before that the engine calls settle(), and runs events until the model
    // is idle(). Unlike closeEpochs(), that leaves the cores' epochs open.
    void settle();
    // The last `backlog` persists are kept back, and start when warming ends.
    void beginWarming(size_t backlog);
    // Takes what core 0 and the LLC have done, and runs the events of that.
    // The longer the batch, the fewer persists have to be kept back meanwhile.
    void warm(const WarmSteps &batch);
    void endWarming();
    // The persists in flight.
    size_t backlog() const;
    // Whether warming has included the scheme's own state and writes.
    bool warmedScheme() const;

    // Lets the crash checker speak of virtual addresses.
    void mapPage(Addr virtual_address, Addr physical);

    // To be called before the statistics are read: it tries the last crash
    // point and writes the files that parameters ask for.
    void publish();

    // The simulated NVM's content, or null unless `functional=true`.
    PersistenceDomain *persistenceDomain();

    // For checkpoints; the model must be idle(). The engine calls
    // cleanUntimed() when it has written its own caches back, and restore()
    // only on a new model. With `functional=true` nothing is kept: the engine
    // writes the plaintext again, under new counters.
    void cleanUntimed();
    Snapshot snapshot();
    // Returns false if it could not take over all that the scheme has use for.
    bool restore(const Snapshot &snapshot);

    // When the latest persist became durable. A run's `cycles` end at the
    // later of this and its last instruction.
    Cycles lastDurable() const;

    // Nothing is in flight. If the event queue and the device are empty after
    // closeEpochs() and this is false, the scheme has deadlocked.
    bool idle() const;
    // For the message of a deadlock.
    std::string whyStuck() const;

  private:
    struct Model;
    std::unique_ptr<Model> model;
};

// What the scheme promises under these parameters. It builds a model, so it
// throws the InputError that a run would.
Guarantee guaranteeOf(const std::string &scheme, const ParamSet &params);

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_SECURE_MEMORY_HH
