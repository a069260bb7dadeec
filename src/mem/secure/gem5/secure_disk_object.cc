#include "mem/secure/gem5/secure_disk_object.hh"

#include "base/logging.hh"
#include "base/trace.hh"
#include "debug/SecureDisk.hh"
#include "mem/secure/block/params.hh"
#include "sim/core.hh"
#include "workloads/block/driver.hh"

namespace gem5
{

SecureDisk::SecureDisk(const Params &params)
    : ClockedObject(params),
      values(secnvm::block::paramSpecs(secnvm::loadedPlugins()),
             secnvm::loadedPlugins()),
      modelClock(*this, [] {})
{
    fatal_if(clockPeriod() != sim_clock::as_int::ns,
             "%s counts nanoseconds, so its clock must be 1GHz", name());
}

secnvm::ParamSet &
SecureDisk::configure(const ModelSettings &more)
{
    fatal_if(disk, "%s has more than one generator", name());
    for (const ModelSettings *settings : {&params().settings, &more}) {
        for (const std::string &setting : *settings) {
            const auto [key, text] = splitSetting(setting);
            values.set(key, text);
        }
    }
    secnvm::block::resolveParams(values);
    return values;
}

void
SecureDisk::open(const secnvm::block::Frequencies &frequencies)
{
    DPRINTF(SecureDisk, "%s on %d bytes\n", params().scheme,
            values.count("capacity"));
    disk = std::make_unique<secnvm::block::SecureDisk>(
        params().scheme, values, frequencies, modelClock.events(), counted);
}

void
SecureDisk::init()
{
    ClockedObject::init();
    if (!disk) {
        configure({});
        open({});
    }
    for (const secnvm::Stat &stat : counted.all())
        mirror.add(*this, stat, stat.value);
}

void
SecureDisk::resetStats()
{
    ClockedObject::resetStats();
    counted.reset();
}

void
SecureDisk::serialize(CheckpointOut &) const
{
    fatal("%s cannot be saved in a checkpoint", name());
}

std::map<std::string, double>
SecureDisk::results()
{
    secnvm::Stats depths;
    secnvm::block::addLeafDepths(values, *disk, depths);
    std::map<std::string, double> named;
    for (const secnvm::Stats *stats : {&counted, &depths}) {
        for (const secnvm::Stat &stat : stats->all())
            named[stat.name] = stat.value();
    }
    return named;
}

} // namespace gem5
