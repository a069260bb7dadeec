#include "mem/secure/nvmm/controller/device_port.hh"

#include <algorithm>

namespace secnvm::nvmm
{

DevicePort::Traffic::Traffic(Stats &stats, const std::string &name)
    : total(stats.counter({"controller", "nvm_" + name, "count",
                           "64-byte " + name + " sent to the device",
                           Sampled::Warmed}))
{
    for (unsigned i = 0; i < NumBlockKinds; i++) {
        const char *kind = blockKindName(static_cast<BlockKind>(i));
        byKind[i] = &stats.counter(
            {"controller", "nvm_" + name + "_" + kind, "count",
             "Device " + name + " of " + kind + " blocks", Sampled::Warmed});
    }
}

DevicePort::DevicePort(Context &context, MemoryDevice &device)
    : context(context), device(device), readTraffic(context.stats, "reads"),
      writeTraffic(context.stats, "writes")
{
    device.onRetry([this] { retry(); });
}

void
DevicePort::read(Addr line, BlockKind kind, const Callback &done)
{
    require(bool(done), "a read needs a callback");
    if (blocked || !reads.empty() || !send(line, kind, &done))
        reads.push({line, kind, done});
}

void
DevicePort::write(Addr line, BlockKind kind, const Callback &accepted)
{
    if (accepted)
        write<Callback>(line, kind, accepted);
    else
        write(line, kind, [] {});
}

void
DevicePort::countWrites(Addr line, BlockKind kind, uint64_t times)
{
    if (times == 0)
        return;
    device.countWrites(line, kind, times);
    writeTraffic.add(kind, times);
}

void
DevicePort::writeDurable(Addr line, BlockKind kind, const Callback &accepted)
{
    if (!writeNow(line, kind)) {
        queueWrite(line, kind, accepted);
        writes.back().durable = true;
        context.mostDurableWrites =
            std::max(context.mostDurableWrites, ++durableWrites);
    } else if (accepted) {
        accepted();
    }
}

void
DevicePort::block()
{
    blocked = true;
    context.stalls.begin(StallClock::DeviceFull);
}

void
DevicePort::retry()
{
    if (!blocked)
        return;
    blocked = false;
    context.stalls.end(StallClock::DeviceFull);
    while (!reads.empty() && send(reads.front().line, reads.front().kind,
                                  &reads.front().callback))
        reads.pop();
    while (!blocked && !writes.empty() &&
           send(writes.front().line, writes.front().kind, nullptr)) {
        durableWrites -= writes.front().durable;
        if (const Callback accepted = writes.pop().callback)
            accepted();
    }
}

} // namespace secnvm::nvmm
