#include "mem/secure/device/device_monitor.hh"

#include <string_view>

#include "mem/secure/base/flat_map.hh"

namespace secnvm
{
namespace
{

std::string
withScheme(std::string path, const std::string &scheme)
{
    constexpr std::string_view Mark = "{scheme}";
    for (size_t at = 0; (at = path.find(Mark, at)) != std::string::npos;
         at += scheme.size())
        path.replace(at, Mark.size(), scheme);
    return path;
}

} // anonymous namespace

ParamSpecs
deviceParamSpecs()
{
    ParamSpecs specs = {
        ParamSpec::text("nvmain_config", "",
                        "An NVMain .config file: device=nvmain runs it, and "
                        "device=pcm takes its geometry, timings and energies"),
        ParamSpec::count("endurance", "100M", 1, 1000000000000000000, "writes",
                         "The writes that wear a line out"),
        ParamSpec::real("trace_clock_ghz", "core", 0.001, 1000, "GHz",
                        "The clock that the cycles of a DRAMsim or NVMain "
                        "trace count, whether it is read or exported")
            .orWord("core")};
    for (const TrafficExport::Choice &choice : TrafficExport::Choices) {
        specs.push_back(ParamSpec::text(
            choice.parameter, "",
            std::string("A file for the device's traffic, as ") +
                choice.title + "; {scheme} stands for the scheme's name"));
    }
    return specs;
}

double
traceClockPicoseconds(const ParamSet &params, Picoseconds core_period)
{
    return params.is("trace_clock_ghz", "core")
               ? static_cast<double>(core_period.count())
               : 1000 / params.real("trace_clock_ghz");
}

DeviceMonitor::DeviceMonitor(MemoryDevice &device, const std::string &scheme,
                             const ParamSet &params, Picoseconds period,
                             EventQueue &events, Stats &stats)
    : device(device), events(events), period(period),
      tracePeriod(traceClockPicoseconds(params, period)),
      wear(
          stats, "", "Writes that the device accepted",
          params.count("endurance"),
          [this, &stats] {
              return picoseconds(stats.estimatedTime.value_or(elapsed())) *
                     1e-12;
          },
          Sampled::Peak)
{
    if (!device.writeQueue().merges)
        cellWrites = &declareCellWrites(stats);
    device.onRetry([this] { sendRetry(); });
    for (const TrafficExport::Choice &choice : TrafficExport::Choices) {
        const std::string &path = params.text(choice.parameter);
        if (!path.empty())
            exports.emplace_back(choice.format, withScheme(path, scheme));
    }
    stats.onReset([this] {
        start = this->events.now();
        exported = 0;
        for (TrafficExport &file : exports)
            file.restart();
    });
    if (exports.empty())
        return;
    // Reading it completes the files, since gem5 exits without destroying us.
    stats.formula({"device", "exported_requests", "count",
                   "Requests in each exported trace"},
                  [this] {
                      for (TrafficExport &file : exports)
                          file.flush();
                      return static_cast<double>(exported);
                  });
}

void
DeviceMonitor::saveQueue()
{
    latest = {};
    saved = device.backlog();
}

[[gnu::noinline]] void
DeviceMonitor::noteWrite(Addr line)
{
    // Many of them merge.
    constexpr size_t WritesPerLine = 16;
    latest.push(line);
    if (latest.size() > WritesPerLine * saved.size())
        latest.pop();
}

void
DeviceMonitor::restoreQueue()
{
    std::vector<Addr> lines;
    FlatMap<bool> taken;
    const auto take = [&](Addr line) {
        if (lines.size() < saved.size() && !std::exchange(taken[line], true))
            lines.push_back(line);
    };
    for (size_t at = latest.size(); at-- > 0;)
        take(latest[at]);
    for (const Addr line : saved)
        take(line);
    device.restoreBacklog({lines.rbegin(), lines.rend()});
}

bool
DeviceMonitor::tryRead(Addr line, BlockKind kind, const Callback &done)
{
    if (warming)
        events.after(Cycles(0), done);
    else if (!device.tryRead(line, kind, done))
        return false;
    if (!exports.empty())
        record(line, false);
    return true;
}

[[gnu::flatten]] bool
DeviceMonitor::tryWrite(Addr line, BlockKind kind)
{
    if (warming)
        noteWrite(line);
    else if (!device.tryWrite(line, kind))
        return false;
    if (!exports.empty())
        record(line, true);
    countWrites(line, kind, 1);
    return true;
}

void
DeviceMonitor::countWrites(Addr line, BlockKind kind, uint64_t times)
{
    if (cellWrites)
        *cellWrites += times;
    wear.add(line, kind, times);
}

double
DeviceMonitor::picoseconds(Cycles time) const
{
    return static_cast<double>(period.count() * time.count());
}

[[gnu::noinline]] void
DeviceMonitor::record(Addr line, bool write)
{
    const auto cycle =
        static_cast<uint64_t>(picoseconds(elapsed()) / tracePeriod);
    for (TrafficExport &file : exports)
        file.add(cycle, line, write);
    exported++;
}

} // namespace secnvm
