// The controller's port to the memory bus. It offers the LLC's reads and
// write-backs to the model, and moves their bytes in the plaintext store.

#ifndef SECNVM_GEM5_LLC_PORT_HH
#define SECNVM_GEM5_LLC_PORT_HH

#include <memory>

#include "mem/abstract_mem.hh"
#include "mem/qport.hh"
#include "mem/secure/gem5/model_clock.hh"
#include "mem/secure/gem5/warming.hh"
#include "mem/secure/nvmm/secure_memory.hh"

namespace gem5
{

class LlcPort : public QueuedResponsePort
{
  public:
    // The model is built later.
    LlcPort(memory::AbstractMemory &memory, ModelClock &clock,
            Warming &warming,
            const std::unique_ptr<secnvm::nvmm::SecureMemory> &model);

    // The model has room again.
    void retrySoon();

    Tick recvAtomic(PacketPtr pkt) override;
    void writeUntimed(PacketPtr pkt);

  private:
    bool recvTimingReq(PacketPtr pkt) override;
    void recvFunctional(PacketPtr pkt) override;
    AddrRangeList getAddrRanges() const override;

    bool offerWrite(PacketPtr pkt);
    void complete(PacketPtr pkt);

    memory::AbstractMemory &memory;
    ModelClock &clock;
    Warming &warming;
    const std::unique_ptr<secnvm::nvmm::SecureMemory> &model;
    RespPacketQueue queue;
    bool owesRetry = false;
    // The sender of a write-back may still look at it when we return.
    std::unique_ptr<Packet> pendingDelete;
    EventFunctionWrapper retryEvent;
};

} // namespace gem5

#endif // SECNVM_GEM5_LLC_PORT_HH
