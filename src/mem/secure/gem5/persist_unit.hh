// Sits between a CPU's data port and its L1, and feeds the model that core's
// stores, flushes and fences in program order. Traffic passes in zero time,
// except that the answer to a store waits for as long as the model holds it.
// Requests are never refused here, since that would block loads too.

#ifndef SECNVM_GEM5_PERSIST_UNIT_HH
#define SECNVM_GEM5_PERSIST_UNIT_HH

#include <string>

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

    // The model lets the held store go.
    void resume();

    bool
    held() const
    {
        return holding;
    }

    // Whether this core will report nothing more.
    bool
    stopped() const
    {
        return view.stopped() && answers.empty();
    }

    // When the core's latest store completed.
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

    void followCpu();
    void watchDrain();
    bool request(PacketPtr pkt);
    bool response(PacketPtr pkt);
    Tick atomicAccess(PacketPtr pkt);
    void fence();
    secnvm::nvmm::Store storeOf(PacketPtr pkt) const;
    bool report(PacketPtr pkt);
    void answer();

    SecureMemCtrl &controller;
    System &system;
    const unsigned core;
    CpuSide cpuSide;
    MemSide memSide;
    CoreView view;

    // L1's answers to stores, oldest first. There are two only for a store
    // that crosses a line.
    secnvm::Ring<PacketPtr> answers;
    // The model knows of the oldest, and may be holding it.
    bool reported = false;
    bool holding = false;
    secnvm::Cycles lastAnswer;
    // The CPU has refused a response, and L1 has been refused one.
    bool cpuBusy = false;
    bool cacheWaiting = false;

    MemBackdoor fetchBackdoor;
    bool backdoorGiven = false;

    EventFunctionWrapper answerEvent;
    EventFunctionWrapper watchEvent;
};

} // namespace gem5

#endif // SECNVM_GEM5_PERSIST_UNIT_HH
