#include "mem/secure/gem5/secure_mem_ctrl.hh"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/chunk_generator.hh"
#include "base/logging.hh"
#include "base/trace.hh"
#include "debug/SecureMemCtrl.hh"
#include "mem/secure/base/errors.hh"
#include "mem/secure/device/nvmain_device.hh"
#include "mem/secure/gem5/bmt_scheduler.hh"
#include "mem/secure/gem5/debug_observer.hh"
#include "mem/secure/gem5/metadata_cache.hh"
#include "mem/secure/gem5/persist_unit.hh"
#include "mem/secure/gem5/process_image.hh"
#include "sim/core.hh"
#include "sim/full_system.hh"
#include "sim/se_workload.hh"
#include "sim/sim_exit.hh"
#include "sim/system.hh"

namespace gem5
{

SecureMemCtrl::SecureMemCtrl(const Params &p)
    : AbstractMemory(p), modelClock(*this, [this] { checkHeldCores(); }),
      cpuSide(*this), memSide(name() + ".mem_side", modelClock),
      idealDevice(modelClock.events()),
      retryEvent([this] { retry(); }, name() + ".retry"),
      pollEvent([this] { pollSettled(); }, name() + ".poll")
{
    fatal_if(range.start() != 0 || range.interleaved(),
             "%s must be one memory from address 0; for several "
             "channels, put a crossbar behind its mem_side",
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
        return memSide;
    return AbstractMemory::getPort(if_name, idx);
}

unsigned
SecureMemCtrl::addUnit(PersistUnit &unit)
{
    fatal_if(units.size() == secnvm::nvmm::MaxCores,
             "%s serves at most %d cores", name(), secnvm::nvmm::MaxCores);
    fatal_if(!units.empty() && unit.settings() != units.front()->settings(),
             "%s and %s share a controller, so their parameters must agree",
             unit.name(), units.front()->name());
    units.push_back(&unit);
    return units.size() - 1;
}

ModelSettings
SecureMemCtrl::settings() const
{
    const Params &p = params();
    ModelSettings all = {
        modelSetting("capacity", range.size()),
        modelSetting("wpq_entries", p.wpq_entries),
        modelSetting("read_entries", p.read_entries),
        modelSetting("metadata_ways", p.metadata_ways),
        modelSetting("aes_latency", uint64_t(p.aes_latency)),
        modelSetting("ideal_metadata", p.ideal_metadata),
        modelSetting("charge_overflow", p.charge_overflow),
    };
    for (const ModelSettings &more :
         {p.scheduler->settings(), p.counter_cache->settings("counter_cache"),
          p.mac_cache->settings("mac_cache"),
          p.bmt_cache->settings("bmt_cache"),
          units.empty() ? ModelSettings() : units.front()->settings(),
          p.settings})
        all.insert(all.end(), more.begin(), more.end());
    return all;
}

void
SecureMemCtrl::init()
{
    AbstractMemory::init();
    fatal_if(FullSystem, "%s supports syscall emulation only", name());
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
    mirrorStats();
    cpuSide.sendRangeChange();
}

void
SecureMemCtrl::buildModel()
{
    modelParams = modelValues(settings());
    secnvm::MemoryDevice *device = &idealDevice;
    if (memSide.isConnected()) {
        memSide.takeRequestors(*system(), *this);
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

    // A traffic generator has no persist unit, and counts as one idle core.
    secure = std::make_unique<secnvm::nvmm::SecureMemory>(
        params().scheme, values(), std::max<size_t>(units.size(), 1),
        modelClock.events(), *monitor, modelStats);
    for (unsigned core = 0; core < units.size(); core++)
        secure->onResume(core, [unit = units[core]] { unit->resume(); });
    // The model is running, and the LLC may react by calling it.
    secure->onRetry([this] { reschedule(retryEvent, curTick(), true); });

    observer = makeDebugObserver(*this, units);
    secure->addObserver(*observer);
}

void
SecureMemCtrl::startup()
{
    fatal_if(units.size() != size_t(system()->threads.size()),
             "%s has %d persist units for %d CPUs; without one, a CPU's "
             "stores would never persist",
             name(), units.size(), system()->threads.size());
    // Only now has a crossbar below us heard of all its ranges.
    if (memSide.isConnected())
        memSide.findMemory(*system(), secnvm::nvmm::deviceBytes(values()));
    showProcessImage(*this, *secure, true);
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
        [this] { return static_cast<double>(measuredCycles().count()); });
    for (const secnvm::Stat &stat : modelStats.all()) {
        const auto owner = owners.find(stat.group);
        mirror.add(owner == owners.end() ? *this : *owner->second, stat);
    }
}

secnvm::Cycles
SecureMemCtrl::measuredCycles() const
{
    secnvm::Cycles end =
        std::max(regionEnd.value_or(modelClock.now()), secure->lastDurable());
    for (const PersistUnit *unit : units)
        end = std::max(end, unit->lastStore());
    return end - regionStart;
}

void
SecureMemCtrl::resetStats()
{
    AbstractMemory::resetStats();
    const ModelClock::Call call(modelClock);
    modelStats.reset();
    regionStart = modelClock.now();
    regionEnd.reset();
}

void
SecureMemCtrl::preDumpStats()
{
    AbstractMemory::preDumpStats();
    const ModelClock::Call call(modelClock);
    secure->publish();
}

std::vector<std::pair<std::string, secnvm::ParamValue>>
SecureMemCtrl::results()
{
    const ModelClock::Call call(modelClock);
    secure->publish();
    std::vector<std::pair<std::string, secnvm::ParamValue>> all;
    for (const secnvm::Stat &stat : modelStats.all()) {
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

bool
SecureMemCtrl::request(PacketPtr pkt)
{
    panic_if(pkt->cacheResponding() || pkt->isRead() == pkt->isWrite(),
             "%s takes only reads and writes, not %s", name(), pkt->print());

    const ModelClock::Call call(modelClock);
    const bool accepted = pkt->isRead()
                              ? secure->read(secnvm::lineOf(pkt->getAddr()),
                                             [this, pkt] { complete(pkt); })
                              : offerWrite(pkt);
    DPRINTF(SecureMemCtrl, "%s %#x%s\n", pkt->cmdString(), pkt->getAddr(),
            accepted ? "" : " refused");
    owesRetry = !accepted;
    if (accepted && pkt->isWrite())
        complete(pkt);
    return accepted;
}

bool
SecureMemCtrl::offerWrite(PacketPtr pkt)
{
    if (pkt->cmd == MemCmd::WritebackClean)
        return true;

    // An uncacheable write covers only part of its line.
    const Addr line = secnvm::lineOf(pkt->getAddr());
    secnvm::LineData data;
    std::memcpy(data.data(), toHostAddr(line), data.size());
    pkt->writeDataToBlock(data.data(), data.size());
    return secure->writeBack(line, data.data());
}

void
SecureMemCtrl::complete(PacketPtr pkt)
{
    const bool needs_response = pkt->needsResponse();
    access(pkt);
    // The program computes on what the model has decrypted, if it has content.
    if (pkt->isRead() && secure->deliveredLine())
        pkt->setDataFromBlock(secure->deliveredLine(), secnvm::LineBytes);
    if (!needs_response) {
        pendingDelete.reset(pkt);
        return;
    }
    // As in MemCtrl, the crossbar's delay is paid on the way back.
    const Tick when = curTick() + pkt->headerDelay + pkt->payloadDelay;
    pkt->headerDelay = pkt->payloadDelay = 0;
    cpuSide.schedTimingResp(pkt, when);
}

void
SecureMemCtrl::retry()
{
    if (owesRetry) {
        owesRetry = false;
        cpuSide.sendRetryReq();
    }
}

void
SecureMemCtrl::writeUntimed(PacketPtr pkt)
{
    const ModelClock::Call call(modelClock);
    for (ChunkGenerator chunk(pkt->getAddr(), pkt->getSize(),
                              secnvm::LineBytes);
         !chunk.done(); chunk.next()) {
        secnvm::nvmm::Store store;
        store.addr = chunk.addr();
        store.size = chunk.size();
        if (!pkt->isMaskedWrite())
            store.data = pkt->getConstPtr<uint8_t>() + chunk.complete();
        secure->writeUntimed(store);
    }
}

Tick
SecureMemCtrl::atomicAccess(PacketPtr pkt)
{
    if (pkt->isWrite() && pkt->cmd != MemCmd::WritebackClean)
        writeUntimed(pkt);
    access(pkt);
    // Atomic mode is not timed, but a cache expects a miss to take a while.
    return clockPeriod();
}

void
SecureMemCtrl::stopAfter(Counter count, bool end_region)
{
    if (!system()->isTimingMode()) {
        // An atomic CPU runs one more instruction after it asks to stop.
        limit.set(*system(), count - 1, [] { exitSimLoop(LimitCause); });
        return;
    }
    limit.set(*system(), count, [this, end_region] {
        // Begun inside the commit stage, a drain lets no further instruction
        // commit; begun from the script, it would.
        if (end_region)
            endRegion();
        DrainManager::instance().tryDrain();
    });
}

void
SecureMemCtrl::cancelStop()
{
    limit.cancel();
}

void
SecureMemCtrl::endRegion()
{
    regionEnd = regionEnd.value_or(modelClock.now());
}

void
SecureMemCtrl::finish()
{
    endRegion();
    finishing = true;
    reschedule(pollEvent, clockEdge(), true);
}

// An epoch closes only after the cores' last stores have joined it.
bool
SecureMemCtrl::settled()
{
    if (!std::all_of(units.begin(), units.end(),
                     [](const PersistUnit *unit) { return unit->stopped(); }))
        return false;
    const ModelClock::Call call(modelClock);
    secure->closeEpochs();
    if (secure->idle())
        return !memSide.busy();
    panic_if(stuck(), "the scheme %s has deadlocked with work in flight",
             params().scheme);
    return false;
}

DrainState
SecureMemCtrl::drain()
{
    showProcessImage(*this, *secure, false);
    if (!system()->isTimingMode() || settled())
        return DrainState::Drained;
    reschedule(pollEvent, clockEdge(), true);
    return DrainState::Draining;
}

// No CPU announces that it has stopped, and the wait is short.
void
SecureMemCtrl::pollSettled()
{
    if (!settled()) {
        schedule(pollEvent, nextCycle());
        return;
    }
    if (std::exchange(finishing, false))
        exitSimLoop(FinishCause);
    signalDrainDone();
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
    paramOut(cp, "format", CheckpointFormat);
    paramOut(cp, "capacity", range.size());
    paramOut(cp, "ownStore", ownStore.has_value());
    const std::string stem = CheckpointIn::dir() + "/" + name();
    saveSnapshot(stem + ".model", secure->snapshot());
    if (!ownStore)
        return;
    // Syscall emulation hands out pages from the bottom, and takes none back.
    const auto *pages = dynamic_cast<const SEWorkload *>(system()->workload);
    ownStore->save(stem + ".pages",
                   pages ? pages->memSize() - pages->freeMemSize()
                         : range.size());
}

void
SecureMemCtrl::unserialize(CheckpointIn &cp)
{
    AbstractMemory::unserialize(cp);
    unsigned format = 0;
    uint64_t capacity = 0;
    bool own_store = false;
    optParamIn(cp, "format", format, false);
    fatal_if(format != CheckpointFormat,
             "%s reads checkpoints of format %d, not %d", name(),
             CheckpointFormat, format);
    paramIn(cp, "capacity", capacity);
    paramIn(cp, "ownStore", own_store);
    fatal_if(capacity != range.size() || own_store != ownStore.has_value(),
             "%s must have the checkpoint's range (%d bytes) and null=%s",
             name(), capacity, own_store ? "True" : "False");
    const std::string stem = cp.getCptDir() + "/" + name();
    secure->restore(readSnapshot(stem + ".model"));
    if (ownStore)
        ownStore->load(stem + ".pages");
    restored = true;
}

void
SecureMemCtrl::loadState(CheckpointIn &cp)
{
    AbstractMemory::loadState(cp);
    fatal_if(!restored, "the checkpoint has no secure memory named %s",
             name());
}

bool
SecureMemCtrl::stuck() const
{
    return modelClock.idle() && !memSide.busy();
}

// The device's refreshes would keep a deadlocked simulation going for ever.
void
SecureMemCtrl::checkHeldCores() const
{
    panic_if(!units.empty() && stuck() &&
                 std::all_of(units.begin(), units.end(),
                             [](const PersistUnit *u) { return u->held(); }),
             "the scheme %s has deadlocked with a store held",
             params().scheme);
}

SecureMemCtrl::CpuSide::CpuSide(SecureMemCtrl &controller)
    : QueuedResponsePort(controller.name() + ".cpu_side", queue),
      controller(controller), queue(controller, *this, true)
{}

bool
SecureMemCtrl::CpuSide::recvTimingReq(PacketPtr pkt)
{
    return controller.request(pkt);
}

Tick
SecureMemCtrl::CpuSide::recvAtomic(PacketPtr pkt)
{
    return controller.atomicAccess(pkt);
}

void
SecureMemCtrl::CpuSide::recvFunctional(PacketPtr pkt)
{
    if (pkt->isWrite()) {
        // This updates the copies in responses that have not left yet.
        trySatisfyFunctional(pkt);
        controller.writeUntimed(pkt);
    }
    controller.functionalAccess(pkt);
}

AddrRangeList
SecureMemCtrl::CpuSide::getAddrRanges() const
{
    return {controller.getAddrRange()};
}

} // namespace gem5
