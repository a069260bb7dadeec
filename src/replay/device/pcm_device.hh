// A PCM channel and its controller (`device=pcm`), which follow the policies
// of gem5's MemCtrl. Reads go first. Writes are accepted at once, merge with
// one to the same line, serve reads of it, and drain in bursts between two
// thresholds; below the lower one they stay queued, and need no event.

#ifndef SECNVM_REPLAY_DEVICE_PCM_DEVICE_HH
#define SECNVM_REPLAY_DEVICE_PCM_DEVICE_HH

#include <cstdint>
#include <memory>

#include "mem/secure/base/event_queue.hh"
#include "mem/secure/base/flat_map.hh"
#include "mem/secure/base/memory_device.hh"
#include "mem/secure/base/ring.hh"
#include "replay/device/pcm_banks.hh"
#include "replay/device/pcm_queue.hh"
#include "replay/device/pcm_stats.hh"

namespace secnvm::replay
{

class PcmDevice : public MemoryDevice
{
  public:
    PcmDevice(const ParamSet &params, EventQueue &events,
              std::shared_ptr<PcmStats> counts);

    bool tryRead(Addr line, BlockKind kind, const Callback &done) override;
    bool tryWrite(Addr line, BlockKind kind) override;

    WriteQueue
    writeQueue() const override
    {
        return {writeCapacity, true};
    }

    std::vector<Addr> backlog() const override;
    void restoreBacklog(const std::vector<Addr> &lines) override;

  private:
    Picoseconds
    present() const
    {
        return period * events.now().count();
    }
    Cycles
    cycleOf(Picoseconds time) const
    {
        return Cycles((time.count() + period.count() - 1) / period.count());
    }

    void queueWrite(Addr line, BlockKind kind);
    void wake();
    void schedule();
    // Each makes the choice that is due at `choiceAt`.
    bool serveReads();
    void serveWrites();
    const PcmQueue::Request &take(PcmQueue &queue);
    Picoseconds access(PcmQueue &queue, PcmBanks::Place place);
    void countAnswer(Cycles latency);
    void turnBus();
    void offerReadRetry();

    EventQueue &events;
    Picoseconds period;
    Picoseconds frontend;
    Picoseconds backend;
    unsigned readCapacity;
    unsigned writeCapacity;
    unsigned writeHigh;
    unsigned writeLow;
    unsigned minReads;
    unsigned minWrites;
    unsigned maxRowAccesses;
    bool adaptive;
    bool closePage;

    PcmBanks banks;
    PcmQueue reads;
    PcmQueue writes;
    FlatMap<bool> queuedWrites;
    // A read keeps its place in the queue until its transfer ends.
    Ring<Picoseconds> transfers;

    bool awake = false;
    Picoseconds choiceAt;
    bool writing = false;
    bool justTurned = false;
    unsigned sinceTurn = 0;
    bool readRefused = false;
    bool writeRefused = false;

    uint64_t &bankReads;
    uint64_t &bankWrites;
    uint64_t &rowHits;
    uint64_t &mergedWrites;
    uint64_t &forwardedReads;
    uint64_t &cellWrites;
    WearCounter &wear;
    std::shared_ptr<PcmStats> counts;
};

} // namespace secnvm::replay

#endif // SECNVM_REPLAY_DEVICE_PCM_DEVICE_HH
