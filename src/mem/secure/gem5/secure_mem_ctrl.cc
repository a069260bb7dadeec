#include "mem/secure/gem5/secure_mem_ctrl.hh"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/logging.hh"
#include "mem/secure/base/errors.hh"
#include "mem/secure/device/nvmain_device.hh"
#include "mem/secure/gem5/bmt_scheduler.hh"
#include "mem/secure/gem5/checkpoint.hh"
#include "mem/secure/gem5/debug_observer.hh"
#include "mem/secure/gem5/metadata_cache.hh"
#include "mem/secure/gem5/persist_unit.hh"
#include "mem/secure/gem5/process_image.hh"
#include "sim/core.hh"
#include "sim/system.hh"

namespace gem5
{

SecureMemCtrl::SecureMemCtrl(const Params &p)
    : AbstractMemory(p),
      modelClock(*this, [this] { region.checkHeldCores(); }),
      memSide(name() + ".mem_side",
              p.port_mem_side_connection_count +
                  p.port_more_channels_connection_count,
              modelClock, p.device_write_queue),
      idealDevice(modelClock.events()), announced(*this),
      untimed(modelClock, secure), cpuSide(*this),
      region(
          *this, modelClock, secure, units, memSide,
          [this] { return cpuSide.idle(); },
          [this] {
              cpuSide.retrySoon();
              signalDrainDone();
          })
{
    fatal_if(range.interleaved() || range.start() % secnvm::PageBytes != 0,
             "%s must be one range of whole pages; for several channels, "
             "give connect_device() a list of MemCtrls",
             name());
    if (p.null)
        setBackingStore(ownStore.emplace(range.size()).data());
}

SecureMemCtrl::~SecureMemCtrl() = default;

Port &
SecureMemCtrl::getPort(const std::string &if_name, PortID idx)
{
    if (if_name == "cpu_side")
        return cpuSide;
    if (if_name == "mem_side")
        return memSide.port(0);
    if (if_name == "more_channels")
        return memSide.port(params().port_mem_side_connection_count + idx);
    return AbstractMemory::getPort(if_name, idx);
}

unsigned
SecureMemCtrl::addUnit(PersistUnit &unit)
{
    fatal_if(units.size() == secnvm::nvmm::MaxCores,
             "%s serves at most %d cores", name(), secnvm::nvmm::MaxCores);
    units.push_back(&unit);
    return units.size() - 1;
}

void
SecureMemCtrl::wakeUnits()
{
    for (PersistUnit *unit : units)
        unit->wake();
}

void
SecureMemCtrl::init()
{
    AbstractMemory::init();
    fatal_if(system()->cacheLineSize() != secnvm::LineBytes,
             "%s needs a cache_line_size of %d", name(), secnvm::LineBytes);
    fatal_if(!cpuSide.isConnected(), "%s.cpu_side is not connected", name());
    const int devices =
        params().ideal_device + params().nvmain_device + memSide.isConnected();
    fatal_if(devices != 1,
             "%s needs either ideal_device or a MemCtrl on its mem_side, or "
             "else nvmain_device",
             name());
    try {
        buildModel();
    } catch (const secnvm::InputError &error) {
        fatal("%s: %s", name(), error.what());
    }
    flushGate.findCaches(params().caches);
    mirrorStats();
    cpuSide.sendRangeChange();
}

void
SecureMemCtrl::buildModel()
{
    modelParams = modelValues(params().model_settings, params().scheme);
    secnvm::MemoryDevice *device = &idealDevice;
    if (memSide.isConnected()) {
        memSide.takeRequestors(*system(), *this);
        memSide.findCtrls(params().device_ctrls);
        memSide.countCellWrites(
            modelStats, values().count("endurance"), [this] {
                return static_cast<double>(region.cycles().count() *
                                           clockPeriod()) /
                       sim_clock::as_float::s;
            });
        device = &memSide;
    }
    const secnvm::Picoseconds period(clockPeriod() / sim_clock::as_int::ps);
    if (params().nvmain_device) {
        nvmain = std::make_unique<secnvm::NvmainDevice>(
            values(), period, secnvm::nvmm::deviceBytes(values()),
            modelClock.events(), modelStats);
        device = nvmain.get();
    }
    monitor = std::make_unique<secnvm::DeviceMonitor>(
        *device, params().scheme, values(), period, modelClock.events(),
        modelStats);

    // With no persist unit, the model has one idle core.
    secure = std::make_unique<secnvm::nvmm::SecureMemory>(
        params().scheme, values(), std::max<size_t>(units.size(), 1),
        modelClock.events(), *monitor, modelStats);
    for (unsigned core = 0; core < units.size(); core++)
        secure->onResume(core, [unit = units[core]] { unit->resume(); });
    secure->onRetry([this] { cpuSide.retrySoon(); });

    observer = makeDebugObserver(*this, units);
    secure->addObserver(*observer);
}

void
SecureMemCtrl::startup()
{
    fatal_if(!units.empty() &&
                 units.size() != size_t(system()->threads.size()),
             "%s has %d persist units for %d CPUs; without one, a CPU's "
             "stores would never persist",
             name(), units.size(), system()->threads.size());
    warn_if(secure->ignoresFlushes() && values().flag("functional"),
            "secnvm: in gem5, persistent_bytes of %s leaves out the "
            "processor's caches, which its battery must drain too",
            params().scheme);
    // Only now has a crossbar below us heard of all its ranges.
    if (memSide.isConnected())
        memSide.findMemory(*system(), secnvm::nvmm::deviceBytes(values()));
    showPages(*this, *secure);
    if (restored)
        showContent(*this, *secure, ownStore ? &*ownStore : nullptr);
    followCpus();
}

void
SecureMemCtrl::drainResume()
{
    followCpus();
}

void
SecureMemCtrl::followCpus()
{
    everTimed |= system()->isTimingMode();
    for (ThreadContext *thread : system()->threads) {
        if (auto mmu = FlushMmu::install(*thread))
            mmus.push_back(std::move(mmu));
    }
}

bool
SecureMemCtrl::running() const
{
    return system()->threads.numRunning() > 0;
}

void
SecureMemCtrl::mirrorStats()
{
    const Params &p = params();
    std::map<std::string, statistics::Group *> owners = {
        {"scheduler", p.scheduler},
        {"counter_cache", p.counter_cache},
        {"mac_cache", p.mac_cache},
        {"bmt_cache", p.bmt_cache},
    };
    if (!units.empty())
        owners["persist_unit"] = units.front();

    modelStats.formula(
        {"controller", "cycles", "cycles",
         "Cycles until the last instruction, store and persist are done"},
        [this] {
            return static_cast<double>(
                modelStats.estimatedTime.value_or(region.cycles()).count());
        });
    for (const secnvm::Stat &stat : modelStats.all()) {
        const auto owner = owners.find(stat.group);
        mirror.add(owner == owners.end() ? *this : *owner->second, stat,
                   [this, stat] { return lacks(stat) ? NAN : stat.value(); });
    }
    for (size_t index = 0; index < modelStats.histograms.size(); index++) {
        mirror.add(*this, modelStats.distributions[index],
                   modelStats.histograms[index]);
    }
}

void
SecureMemCtrl::publish()
{
    warn_if_once(!everTimed,
                 "secnvm: the system has run only in atomic mode, in which "
                 "nothing is timed and no persist is counted; switch to an "
                 "O3 or a TimingSimple CPU for what is to be measured");
    const ModelClock::Call call(modelClock);
    secure->publish();
}

bool
SecureMemCtrl::lacks(const secnvm::Stat &stat) const
{
    return sampled && sampled->lacks(stat);
}

void
SecureMemCtrl::resetStats()
{
    AbstractMemory::resetStats();
    const ModelClock::Call call(modelClock);
    modelStats.reset();
    region.begin();
}

void
SecureMemCtrl::preDumpStats()
{
    AbstractMemory::preDumpStats();
    warn_if_once(!regionEnded() && !secure->idle(),
                 "secnvm: this dump of the statistics leaves out persists "
                 "that are under way; to end a region, call finish() first");
    publish();
    mirror.fillHistograms();
}

std::vector<std::pair<std::string, secnvm::ParamValue>>
SecureMemCtrl::results()
{
    publish();
    std::vector<std::pair<std::string, secnvm::ParamValue>> all;
    for (const secnvm::Stat &stat : modelStats.all()) {
        if (lacks(stat))
            continue;
        if (stat.integral || stat.name == "cycles")
            all.emplace_back(stat.name, static_cast<uint64_t>(stat.value()));
        else
            all.emplace_back(stat.name, stat.value());
    }
    return all;
}

std::map<std::string, secnvm::ParamValue>
SecureMemCtrl::resolved() const
{
    std::map<std::string, secnvm::ParamValue> named;
    for (const secnvm::ParamSpec &spec : values().specs())
        named[spec.name] = values().value(spec.name);
    return named;
}

DrainState
SecureMemCtrl::drain()
{
    showPages(*this, *secure);
    return region.drain();
}

// Like gem5's caches, the metadata caches are clean in a checkpoint.
void
SecureMemCtrl::memWriteback()
{
    if (secure->idle())
        secure->cleanUntimed();
}

void
SecureMemCtrl::serialize(CheckpointOut &cp) const
{
    AbstractMemory::serialize(cp);
    saveCheckpoint(cp, *this, *secure, ownStore ? &*ownStore : nullptr);
}

void
SecureMemCtrl::unserialize(CheckpointIn &cp)
{
    AbstractMemory::unserialize(cp);
    loadCheckpoint(cp, *this, *secure, ownStore ? &*ownStore : nullptr);
    restored = true;
}

void
SecureMemCtrl::loadState(CheckpointIn &cp)
{
    AbstractMemory::loadState(cp);
    fatal_if(!restored, "the checkpoint has no secure memory named %s",
             name());
}

} // namespace gem5
