// Stands between the secure controller and any device, in either engine, to
// count wear and to export the traffic. It changes no timing.

#ifndef SECNVM_DEVICE_DEVICE_MONITOR_HH
#define SECNVM_DEVICE_DEVICE_MONITOR_HH

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "mem/secure/base/event_queue.hh"
#include "mem/secure/base/memory_device.hh"
#include "mem/secure/base/params.hh"
#include "mem/secure/base/ring.hh"
#include "mem/secure/device/traffic_export.hh"
#include "mem/secure/device/wear.hh"

namespace secnvm
{

// The parameters of the monitor and of NvmainDevice.
ParamSpecs deviceParamSpecs();

// The period of the clock that a foreign trace's cycles count.
double traceClockPicoseconds(const ParamSet &params, Picoseconds core_period);

class DeviceMonitor final : public MemoryDevice
{
  public:
    // `period` is that of the event queue's cycles. Throws InputError.
    DeviceMonitor(MemoryDevice &device, const std::string &scheme,
                  const ParamSet &params, Picoseconds period,
                  EventQueue &events, Stats &stats);

    // Takes over the device, for a caller with no other place to keep it.
    void
    keep(std::unique_ptr<MemoryDevice> watched)
    {
        kept = std::move(watched);
    }

    // While this is set, requests take no time and only add to the wear. The
    // device must have none in flight.
    bool warming = false;
    MemoryDevice &device;

    // After warming, the device gets as many queued writes as it had at the
    // first of these. The latest are preferred, since those of an earlier time
    // would lie in other banks, and drain beside the new ones.
    void saveQueue();
    void restoreQueue();

    void noteWrite(Addr line) override;
    bool tryRead(Addr line, BlockKind kind, const Callback &done) override;
    bool tryWrite(Addr line, BlockKind kind) override;
    void countWrites(Addr line, BlockKind kind, uint64_t times) override;

    WriteQueue
    writeQueue() const override
    {
        return device.writeQueue();
    }

  private:
    Cycles
    elapsed() const
    {
        return events.now() - start;
    }
    double picoseconds(Cycles time) const;
    void record(Addr line, bool write);

    std::unique_ptr<MemoryDevice> kept;
    EventQueue &events;
    Picoseconds period;
    double tracePeriod;
    Cycles start;
    WearCounter wear;
    // Null if only the device knows them.
    uint64_t *cellWrites = nullptr;
    std::vector<TrafficExport> exports;
    uint64_t exported = 0;
    std::vector<Addr> saved;
    // Warmed since then, as far back as can matter.
    Ring<Addr> latest;
};

} // namespace secnvm

#endif // SECNVM_DEVICE_DEVICE_MONITOR_HH
