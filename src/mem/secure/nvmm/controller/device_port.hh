// The controller's one port to the device. It keeps the requests that the
// device refuses, sends waiting reads before waiting writes, and never
// reorders two writes.

#ifndef SECNVM_NVMM_CONTROLLER_DEVICE_PORT_HH
#define SECNVM_NVMM_CONTROLLER_DEVICE_PORT_HH

#include <array>

#include "mem/secure/base/memory_device.hh"
#include "mem/secure/base/ring.hh"
#include "mem/secure/nvmm/context.hh"

namespace secnvm::nvmm
{

class DevicePort
{
  public:
    DevicePort(Context &context, MemoryDevice &device);

    void read(Addr line, BlockKind kind, const Callback &done);

    // `accepted`, if given, may run before this returns.
    void write(Addr line, BlockKind kind, const Callback &accepted = {});

    // For warming. No observer hears of these two.
    void
    countRead(BlockKind kind)
    {
        readTraffic.add(kind, 1);
    }
    void countWrites(Addr line, BlockKind kind, uint64_t times);

    // For a block that counts as durable already, and has no WPQ entry. What
    // holds it meanwhile has no limit, and is billed at its fullest.
    void writeDurable(Addr line, BlockKind kind,
                      const Callback &accepted = {});

    bool
    idle() const
    {
        return reads.empty() && writes.empty();
    }

  private:
    struct Request
    {
        Addr line = 0;
        BlockKind kind = BlockKind::Data;
        Callback callback;
        bool durable = false;
    };

    struct Traffic
    {
        Traffic(Stats &stats, const std::string &name);

        void
        add(BlockKind kind, uint64_t requests)
        {
            total += requests;
            *byKind[static_cast<unsigned>(kind)] += requests;
        }

        uint64_t &total;
        std::array<uint64_t *, NumBlockKinds> byKind{};
    };

    // A write has no `read_done`.
    bool send(Addr line, BlockKind kind, const Callback *read_done);
    void retry();

    Context &context;
    MemoryDevice &device;
    Ring<Request> reads;
    Ring<Request> writes;
    bool blocked = false;
    uint64_t durableWrites = 0;
    Traffic readTraffic;
    Traffic writeTraffic;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_CONTROLLER_DEVICE_PORT_HH
