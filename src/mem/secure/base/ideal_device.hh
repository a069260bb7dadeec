// A memory with no latency and no limit of bandwidth (`device=ideal`).

#ifndef SECNVM_BASE_IDEAL_DEVICE_HH
#define SECNVM_BASE_IDEAL_DEVICE_HH

#include "mem/secure/base/event_queue.hh"
#include "mem/secure/base/memory_device.hh"

namespace secnvm
{

class IdealDevice : public MemoryDevice
{
  public:
    explicit IdealDevice(EventQueue &events) : events(events) {}

    bool
    tryRead(Addr, BlockKind, const Callback &done) override
    {
        events.after(Cycles(0), done);
        return true;
    }

    bool
    tryWrite(Addr, BlockKind) override
    {
        return true;
    }

  private:
    EventQueue &events;
};

} // namespace secnvm

#endif // SECNVM_BASE_IDEAL_DEVICE_HH
