// The model's memory device, as gem5 ports to MemCtrls. Its packets carry
// time only: the plaintext stays in the SecureMemCtrl, so no write that the
// model delays, merges or drops can make a later read stale.

#ifndef SECNVM_GEM5_PORT_DEVICE_HH
#define SECNVM_GEM5_PORT_DEVICE_HH

#include <array>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "mem/port.hh"
#include "mem/secure/base/memory_device.hh"
#include "mem/secure/device/wear.hh"
#include "mem/secure/gem5/model_clock.hh"

namespace gem5
{

class System;

namespace memory
{
class MemCtrl;
} // namespace memory

class PortDevice : public secnvm::MemoryDevice
{
  public:
    PortDevice(std::string name, unsigned ports, ModelClock &clock,
               uint64_t queued_lines);

    Port &
    port(PortID index)
    {
        return channels.at(index);
    }

    bool
    isConnected() const
    {
        return !channels.empty();
    }

    // All the MemCtrls that its packets reach, if those are all they reach.
    void findCtrls(const std::vector<std::string> &names);
    // Declares the counts of the writes that reach the cells, if it sees them.
    void countCellWrites(secnvm::Stats &stats, uint64_t endurance,
                         std::function<double()> seconds);

    // One for each kind of block, so the MemCtrl's statistics tell them apart.
    void takeRequestors(System &system, const SimObject &owner);

    // Checks that the peers are `bytes` of memory that nothing else uses.
    void findMemory(const System &system, uint64_t bytes);

    bool tryRead(Addr line, secnvm::BlockKind kind,
                 const secnvm::Callback &done) override;
    bool tryWrite(Addr line, secnvm::BlockKind kind) override;

    secnvm::WriteQueue
    writeQueue() const override
    {
        return {queuedLines, true};
    }

    std::vector<Addr> backlog() const override;
    void restoreBacklog(const std::vector<Addr> &lines) override;

    // Whether a peer still owes a response or a retry.
    bool
    busy() const
    {
        return reads > 0 || refused;
    }

  private:
    struct Reader : Packet::SenderState
    {
        secnvm::Callback done;
    };

    class Channel : public RequestPort
    {
      public:
        Channel(const std::string &name, PortDevice &device)
            : RequestPort(name), device(device)
        {}

        AddrRangeList ranges;
        // Whether the peer is a MemCtrl, and not something on the way to one.
        bool direct = false;

      private:
        bool recvTimingResp(PacketPtr pkt) override;
        void recvReqRetry() override;

        PortDevice &device;
    };

    Channel &channelOf(Addr addr);
    PacketPtr makePacket(MemCmd command, Addr addr, RequestorID requestor);
    bool sendWrite(Addr addr, RequestorID requestor);
    size_t queuedBursts() const;

    const std::string name;
    std::deque<Channel> channels;
    ModelClock &clock;
    const uint64_t queuedLines;
    // Where the model's address 0 lies in gem5's address map.
    Addr base = 0;
    std::array<RequestorID, secnvm::NumBlockKinds> requestors{};
    secnvm::LineData payload{};
    unsigned reads = 0;
    bool refused = false;

    std::vector<const memory::MemCtrl *> ctrls;
    uint64_t *mergedWrites = nullptr;
    uint64_t *cellWrites = nullptr;
    std::optional<secnvm::WearCounter> cellWear;
};

} // namespace gem5

#endif // SECNVM_GEM5_PORT_DEVICE_HH
