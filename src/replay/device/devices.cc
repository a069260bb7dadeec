#include "replay/device/devices.hh"

#include <cmath>
#include <utility>

#include "mem/secure/base/ideal_device.hh"
#include "mem/secure/device/nvmain_device.hh"
#include "mem/secure/nvmm/secure_memory.hh"
#include "replay/device/pcm_channels.hh"

namespace secnvm::replay
{

Picoseconds
corePeriod(const ParamSet &params)
{
    return Picoseconds(std::llround(1000 / params.real("clock_ghz")));
}

std::unique_ptr<DeviceMonitor>
makeDevice(const std::string &scheme, const ParamSet &params,
           EventQueue &events, Stats &stats)
{
    const Picoseconds period = corePeriod(params);
    std::unique_ptr<MemoryDevice> device;
    if (params.is("device", "ideal")) {
        device = std::make_unique<IdealDevice>(events);
    } else if (params.is("device", "nvmain")) {
        device = std::make_unique<NvmainDevice>(
            params, period, nvmm::deviceBytes(nvmm::paramsFor(scheme, params)),
            events, stats);
    } else {
        device = makePcm(params, events, stats);
    }
    auto monitor = std::make_unique<DeviceMonitor>(*device, scheme, params,
                                                   period, events, stats);
    monitor->keep(std::move(device));
    return monitor;
}

} // namespace secnvm::replay
