#include "mem/secure/nvmm/secure_memory.hh"

#include <utility>

#include "mem/secure/base/errors.hh"
#include "mem/secure/base/text.hh"
#include "mem/secure/nvmm/front_end.hh"
#include "mem/secure/nvmm/probes.hh"
#include "mem/secure/nvmm/read_path.hh"
#include "mem/secure/nvmm/snapshot.hh"

namespace secnvm::nvmm
{

ParamSpecs
paramSpecs()
{
    ParamSpecs specs = controllerParamSpecs();
    const ParamSpecs probes = Probes::paramSpecs();
    specs.insert(specs.end(), probes.begin(), probes.end());
    for (const SchemeInfo &info : registeredSchemes())
        specs.insert(specs.end(), info.params.begin(), info.params.end());
    return specs;
}

void
resolveParams(ParamSet &params)
{
    const Config config(params);
    Probes::check(params);
    params.set("tree_levels", std::to_string(config.treeLevels));
}

std::vector<SchemeSummary>
schemeSummaries()
{
    std::vector<SchemeSummary> summaries;
    for (const SchemeInfo &info : registeredSchemes())
        summaries.push_back({info.name, info.help});
    return summaries;
}

std::string
schemeName(const std::string &name)
{
    return findScheme(name).name;
}

uint64_t
deviceBytes(const ParamSet &params)
{
    return MemoryLayout(Config(params)).end();
}

struct SecureMemory::Parts
{
    Parts(const SchemeInfo &info, ParamSet values, unsigned cores,
          EventQueue &events, MemoryDevice &device, Stats &stats)
        : params(std::move(values)),
          context(params, info.traits, cores, events, stats),
          port(context, device), metadata(context, port),
          controller(context, info, params, metadata, port),
          frontEnd(context, controller), readPath(context, metadata, port),
          probes(context, params, info, controller.activeScheme())
    {
        controller.onSent = [this] {
            frontEnd.wakeCores();
            if (writeRefused && !controller.writeBackWaiting())
                retryLlc();
        };
        readPath.onRoom = [this] {
            if (readRefused)
                retryLlc();
        };
    }

    void
    retryLlc()
    {
        readRefused = writeRefused = false;
        context.events.after(Cycles(0), llcRetry);
    }

    void
    checkAddress(Addr addr) const
    {
        if (addr >= context.config.capacity) {
            throw InputError(
                "an access at physical address " + std::to_string(addr) +
                " is past capacity=" + formatSize(context.config.capacity));
        }
    }

    const ParamSet params;
    Context context;
    DevicePort port;
    MetadataStore metadata;
    Controller controller;
    PersistFrontEnd frontEnd;
    ReadPath readPath;
    Probes probes;
    Callback llcRetry;
    bool readRefused = false;
    bool writeRefused = false;
};

SecureMemory::SecureMemory(const std::string &scheme, const ParamSet &params,
                           unsigned cores, EventQueue &events,
                           MemoryDevice &device, Stats &stats)
{
    if (cores < 1 || cores > MaxCores) {
        throw InputError("the controller serves 1 to " +
                         std::to_string(MaxCores) + " cores, not " +
                         std::to_string(cores));
    }
    parts = std::make_unique<Parts>(findScheme(scheme), params, cores, events,
                                    device, stats);
}

SecureMemory::~SecureMemory() = default;

void
SecureMemory::addObserver(Observer &observer)
{
    parts->context.observers.add(observer);
}

bool
SecureMemory::store(unsigned core, const Store &store)
{
    parts->checkAddress(store.addr);
    if (parts->probes.functional() && !store.data)
        return parts->frontEnd.store(core, parts->probes.withValue(store));
    return parts->frontEnd.store(core, store);
}

void
SecureMemory::onResume(unsigned core, const Callback &resume)
{
    parts->frontEnd.onResume(core, resume);
}

void
SecureMemory::flush(unsigned core, Addr line)
{
    parts->frontEnd.flush(core, lineOf(line));
}

void
SecureMemory::fence(unsigned core)
{
    parts->frontEnd.fence(core);
}

bool
SecureMemory::read(Addr line, const Callback &done)
{
    parts->checkAddress(line);
    const bool accepted = parts->readPath.read(lineOf(line), done);
    parts->readRefused |= !accepted;
    return accepted;
}

bool
SecureMemory::writeBack(Addr line, const uint8_t *data)
{
    parts->checkAddress(line);
    const bool accepted = parts->frontEnd.writeBack(lineOf(line), data);
    parts->writeRefused |= !accepted;
    return accepted;
}

void
SecureMemory::onRetry(const Callback &retry)
{
    parts->llcRetry = retry;
}

void
SecureMemory::writeUntimed(const Store &store)
{
    parts->checkAddress(store.addr);
    parts->frontEnd.writeUntimed(store);
}

void
SecureMemory::closeEpochs()
{
    parts->frontEnd.closeEpochs();
}

const uint8_t *
SecureMemory::deliveredLine() const
{
    return parts->probes.deliveredLine();
}

void
SecureMemory::mapPage(Addr virtual_address, Addr physical)
{
    parts->probes.mapPage(virtual_address, physical);
}

void
SecureMemory::publish()
{
    parts->probes.publish();
}

PersistenceDomain *
SecureMemory::persistenceDomain()
{
    return parts->probes.persistenceDomain();
}

void
SecureMemory::cleanUntimed()
{
    if (!parts->probes.functional())
        nvmm::cleanUntimed(parts->context, parts->metadata);
}

Snapshot
SecureMemory::snapshot()
{
    return takeSnapshot(parts->context, parts->metadata);
}

void
SecureMemory::restore(const Snapshot &snapshot)
{
    if (!parts->probes.functional())
        loadSnapshot(snapshot, parts->context, parts->metadata);
}

Cycles
SecureMemory::lastDurable() const
{
    return parts->controller.lastDurable();
}

bool
SecureMemory::idle() const
{
    return parts->controller.idle() && parts->readPath.idle() &&
           parts->port.idle();
}

} // namespace secnvm::nvmm
