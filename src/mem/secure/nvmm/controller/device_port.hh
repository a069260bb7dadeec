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
    template <typename Action>
    [[gnu::always_inline]] void
    write(Addr line, BlockKind kind, const Action &accepted)
    {
        if (writeNow(line, kind))
            accepted();
        else
            queueWrite(line, kind, accepted);
    }

    // For warming. No observer hears of these three.
    void
    countRead(BlockKind kind)
    {
        readTraffic.add(kind, 1);
    }
    void
    noteWrite(Addr line)
    {
        device.noteWrite(line);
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
    [[gnu::always_inline]] bool
    send(Addr line, BlockKind kind, const Callback *read_done)
    {
        require(line < context.layout.end(),
                "a request lies past the end of the device");
        const bool is_write = !read_done;
        if (!(is_write ? device.tryWrite(line, kind)
                       : device.tryRead(line, kind, *read_done))) {
            block();
            return false;
        }
        (is_write ? writeTraffic : readTraffic).add(kind, 1);
        context.observers.notify(&Observer::deviceAccessed, line, kind,
                                 is_write);
        return true;
    }

    [[gnu::always_inline]] bool
    writeNow(Addr line, BlockKind kind)
    {
        return !blocked && writes.empty() && send(line, kind, nullptr);
    }

    template <typename Action>
    [[gnu::noinline]] void
    queueWrite(Addr line, BlockKind kind, Action accepted)
    {
        // Field by field: the copy of a whole new Request stalls the host.
        Request &request = writes.extend();
        request.line = line;
        request.kind = kind;
        new (&request.callback) Callback(accepted);
        request.durable = false;
    }

    [[gnu::noinline]] void block();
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
