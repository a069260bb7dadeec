// Sits between a CPU's data port and its L1, and feeds the model that core's
// stores, flushes and fences in program order. Traffic passes in zero time,
// except that the answer to a store waits for as long as the model holds it,
// and a request may wait at the LineGate. No request is refused unless the L1
// has refused one, since that would block loads too.
//
// It also makes the flushes that no instruction makes in gem5: those of
// non-temporal stores, and of a sync. A fence after them is reported only once
// they are done. The stores behind that fence wait until then, and so do the
// loads of their lines.

#ifndef SECNVM_GEM5_PERSIST_UNIT_HH
#define SECNVM_GEM5_PERSIST_UNIT_HH

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "mem/backdoor.hh"
#include "mem/port.hh"
#include "mem/secure/base/ring.hh"
#include "mem/secure/base/types.hh"
#include "mem/secure/gem5/core_view.hh"
#include "mem/secure/nvmm/secure_memory.hh"
#include "params/PersistUnit.hh"
#include "sim/sim_object.hh"

namespace gem5
{

class SecureMemCtrl;

class PersistUnit : public SimObject
{
  public:
    PARAMS(PersistUnit);
    explicit PersistUnit(const Params &p);

    Port &getPort(const std::string &if_name, PortID idx) override;
    void init() override;
    void startup() override;
    DrainState drain() override;
    void drainResume() override;

    CoreView &
    coreView()
    {
        return view;
    }

    // Right even just after a switch of CPUs, when the view is not yet.
    BaseCPU &
    runningCpu()
    {
        followCpu();
        return view.cpu();
    }

    // Whether a persistency scheme must persist this store.
    bool
    persists(const Request &request) const
    {
        return params().persist_stack || !view.onStack(request);
    }

    // Hears of each sync that the program makes, with the lines it flushes.
    std::function<void(const SharedFiles::Lines &)> onSync;
    // If this returns true, a sync waits for its call of flushAndFence().
    std::function<bool(const SharedFiles::Lines &)> putsOffSync;
    void flushAndFence(const SharedFiles::Lines &lines);

    // For the controller's port, which a store reaches if no cache keeps it.
    bool hasSent(PacketPtr pkt);
    void reportUncached(PacketPtr answer, const secnvm::LineData &line);

    // The model lets the held store go.
    void resume();
    // Tries again, soon, all that waits.
    void wake();

    bool
    held() const
    {
        return holding;
    }

    // Whether this core will report nothing more.
    bool
    stopped() const
    {
        return view.stopped() && idle();
    }

    // When the core's latest store, or flush of ours, completed.
    secnvm::Cycles
    lastStore() const
    {
        return lastAnswer;
    }

  private:
    class CpuSide : public ResponsePort
    {
      public:
        explicit CpuSide(PersistUnit &unit);

      private:
        bool recvTimingReq(PacketPtr pkt) override;
        bool tryTiming(PacketPtr pkt) override;
        bool recvTimingSnoopResp(PacketPtr pkt) override;
        void recvRespRetry() override;
        Tick recvAtomic(PacketPtr pkt) override;
        Tick recvAtomicBackdoor(PacketPtr pkt, MemBackdoorPtr &out) override;
        void recvFunctional(PacketPtr pkt) override;
        AddrRangeList getAddrRanges() const override;

        PersistUnit &unit;
    };

    class MemSide : public RequestPort
    {
      public:
        explicit MemSide(PersistUnit &unit);
        bool isSnooping() const override;

      private:
        bool recvTimingResp(PacketPtr pkt) override;
        void recvReqRetry() override;
        void recvTimingSnoopReq(PacketPtr pkt) override;
        void recvRetrySnoopResp() override;
        Tick recvAtomicSnoop(PacketPtr pkt) override;
        void recvFunctionalSnoop(PacketPtr pkt) override;
        void recvRangeChange() override;

        PersistUnit &unit;
    };

    // A store to the secure memory, from its request until its answer.
    struct Pending
    {
        const Request *request;
        bool nonTemporal;
        bool reported = false;
    };

    struct Answer
    {
        PacketPtr pkt = nullptr;
        secnvm::LineData line{};
    };

    struct OwnFlush
    {
        Addr line = 0;
        // Such a line is evicted too.
        bool nonTemporal = false;
    };

    void followCpu();
    void watchDrain();
    bool idle() const;
    bool isSecure(Addr addr) const;
    bool isSecureStore(PacketPtr pkt) const;
    bool ignoresFlush(bool non_temporal) const;
    bool stopsHere(PacketPtr pkt) const;
    bool waitsForFence(PacketPtr pkt) const;

    bool request(PacketPtr pkt);
    bool send(PacketPtr pkt);
    void advance();
    void watchMisses();
    void cacheHasRoom();
    bool response(PacketPtr pkt);
    void answer();
    Tick atomicAccess(PacketPtr pkt);

    std::vector<Pending>::iterator pendingOf(PacketPtr pkt);
    secnvm::nvmm::Store storeOf(PacketPtr pkt,
                                const secnvm::LineData &line) const;
    void report(PacketPtr pkt, const secnvm::LineData &line);
    void stored(const Request &request, bool non_temporal);
    void reportFlush(const Request &request, bool non_temporal = false);
    void fence();
    void reportFence();
    void sync(const SharedFiles::Lines &lines);
    void flush(OwnFlush wanted);
    PacketPtr packetOf(OwnFlush wanted);

    SecureMemCtrl &controller;
    System &system;
    const unsigned core;
    CpuSide cpuSide;
    MemSide memSide;
    CoreView view;

    // There are two only for a store that crosses a line.
    std::vector<Pending> pending;
    // L1's answers to those, oldest first.
    secnvm::Ring<Answer> answers;
    // The model holds the store that it last heard of.
    bool holding = false;
    secnvm::Cycles lastAnswer;
    // The CPU has refused a response, and L1 has been refused one.
    bool cpuBusy = false;
    bool cacheWaiting = false;
    // The other way round, for requests.
    bool cacheBusy = false;
    bool cpuWaiting = false;

    // The lines of non-temporal stores since the last fence, oldest first.
    std::deque<Addr> combining;
    // Our own flushes: those yet to start, and the number under way.
    secnvm::Ring<OwnFlush> toFlush;
    unsigned flushing = 0;
    Packet::SenderState ownMark;
    // The fences that wait for those, and the requests behind them.
    unsigned fencesOwed = 0;
    std::vector<PacketPtr> behindFence;

    MemBackdoor fetchBackdoor;
    bool backdoorGiven = false;

    EventFunctionWrapper wakeEvent;
    EventFunctionWrapper watchEvent;
};

} // namespace gem5

#endif // SECNVM_GEM5_PERSIST_UNIT_HH
