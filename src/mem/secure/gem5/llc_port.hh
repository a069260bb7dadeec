// The controller's port to the memory bus. It offers reads and writes to the
// model, and moves their bytes in the plaintext store.
//
// A write is one of three kinds. A write-back of stores that the persist units
// have reported may have been carried by their persists already. A unit's
// store that no cache has kept is reported here, and then written through.
// Any other write was not announced, and always persists.

#ifndef SECNVM_GEM5_LLC_PORT_HH
#define SECNVM_GEM5_LLC_PORT_HH

#include <memory>
#include <optional>

#include "base/statistics.hh"
#include "mem/qport.hh"

namespace gem5
{

class PersistUnit;
class SecureMemCtrl;

class LlcPort : public QueuedResponsePort
{
  public:
    explicit LlcPort(SecureMemCtrl &owner);

    // The model has room again, or has let a core go.
    void retrySoon();

    bool
    idle() const
    {
        return !slow;
    }

    Tick recvAtomic(PacketPtr pkt) override;

  private:
    // A write that takes several calls of the model. Memory has its bytes
    // already, and nothing else is accepted until the model has them too.
    struct SlowWrite
    {
        PacketPtr answer;
        // Null if it was not announced.
        PersistUnit *unit;
        bool written = false;
    };

    bool recvTimingReq(PacketPtr pkt) override;
    void recvFunctional(PacketPtr pkt) override;
    AddrRangeList getAddrRanges() const override;

    bool offer(PacketPtr pkt);
    bool offerWrite(PacketPtr pkt);
    void beginSlowWrite(PacketPtr pkt, PersistUnit *unit);
    void continueSlowWrite();
    void retry();
    void access(PacketPtr pkt);
    void complete(PacketPtr pkt);
    void respond(PacketPtr pkt);
    void wroteUntimed(Addr addr, unsigned size);

    SecureMemCtrl &owner;
    RespPacketQueue queue;
    std::optional<SlowWrite> slow;
    bool owesRetry = false;
    // The sender of a write-back may still look at it when we return.
    std::unique_ptr<Packet> pendingDelete;
    EventFunctionWrapper retryEvent;
    statistics::Scalar unannounced;
};

} // namespace gem5

#endif // SECNVM_GEM5_LLC_PORT_HH
