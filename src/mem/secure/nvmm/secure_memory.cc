#include "mem/secure/nvmm/secure_memory.hh"

#include <utility>

#include "mem/secure/base/errors.hh"
#include "mem/secure/base/ideal_device.hh"
#include "mem/secure/base/text.hh"
#include "mem/secure/nvmm/controller/front_end.hh"
#include "mem/secure/nvmm/controller/read_path.hh"
#include "mem/secure/nvmm/probes/probes.hh"
#include "mem/secure/nvmm/snapshot.hh"

namespace secnvm::nvmm
{

struct SecureMemory::Model
{
    Model(const SchemeInfo &info, ParamSet values, unsigned cores,
          EventQueue &events, MemoryDevice &device, Stats &stats,
          const Restart *restart)
        : params(std::move(values)),
          context(params, info.traits, cores, events, stats),
          port(context, device), metadata(context, port),
          controller(boot(restart), info, params, metadata, port),
          frontEnd(Parts<FrontEnd>::chosen(params).create(
              {params, context, controller})),
          readPath(context, metadata, port),
          probes(context, params,
                 {info, controller.activeScheme(), guarantee(),
                  frontEnd->persistsStores(), restart})
    {
        context.deviceQueue = device.writeQueue();
        context.layout.declareSizes(
            stats, controller.activeScheme().hardware().regionBytes);
        controller.onSent = [this] {
            frontEnd->wakeCores();
            if (writeRefused && !controller.writeBackWaiting())
                retryLlc();
        };
        readPath.onRoom = [this] {
            if (readRefused)
                retryLlc();
        };
        if (restart)
            reload(*restart);
    }

    Guarantee
    guarantee() const
    {
        const Organization &parts = context.organization;
        const Persistency persistency = context.traits.persistency;
        const Scheme &scheme = controller.activeScheme();
        Guarantee usual;
        if (context.traits.battery)
            usual.recovers = Recovers::AtAnyCycle;
        else if (persistency == Persistency::None || parts.lazy ||
                 parts.counterTree)
            usual.recovers = Recovers::Never;
        else if (persistency == Persistency::Epoch &&
                 !scheme.commitsEpochsAtomically())
            usual.recovers = Recovers::AtBoundaries;
        usual.spoof = usual.splice = bool(parts.macs);
        usual.replay = parts.macs && parts.tree;
        return scheme.guarantee(usual);
    }

    // Before the scheme is built.
    Context &
    boot(const Restart *restart)
    {
        if (!restart)
            return context;
        context.bootRegisters = restart->registers.scheme;
        for (const auto &[addr, root] : restart->registers.forest)
            context.organization.roots.add(context.layout.nodeAt(addr));
        const MemoryLayout &layout = context.layout;
        restart->blocks.forEach([&](Addr addr, const LineData &block) {
            if (layout.kindOf(addr) == BlockKind::Scheme)
                context.bootBlocks[(addr - layout.schemeBase()) / LineBytes] =
                    block;
            takeCounters(addr, block);
        });
        for (const auto &[addr, block] : restart->reloaded)
            takeCounters(addr, block);
        return context;
    }

    void
    takeCounters(Addr addr, const LineData &block)
    {
        const BlockKind kind = context.layout.kindOf(addr);
        if (kind == BlockKind::Counter) {
            const Addr line =
                context.layout.firstLineOf(context.layout.nodeAt(addr));
            context.pages[line].counterBlock(line) = block;
        } else if (kind == BlockKind::Tree &&
                   context.organization.counterTree) {
            context.nodeCounters[addr] = block;
        }
    }

    // All are on chip before any can be evicted, and look for its parent.
    void
    reload(const Restart &restart)
    {
        std::vector<MetadataBlock *> blocks;
        blocks.reserve(restart.reloaded.size());
        for (const auto &reloaded : restart.reloaded)
            blocks.push_back(
                &metadata.adopt(context.layout.nodeAt(reloaded.first)));
        for (MetadataBlock *block : blocks) {
            controller.activeScheme().nodeReloaded(
                *block, restart.reloaded.at(block->addr),
                *restart.blocks.find(block->addr));
        }
        for (MetadataBlock *block : blocks) {
            metadata.unpin(metadata.acquireNode(block->node));
            metadata.unpin(*block);
        }
    }

    // Every call that can reach the scheme goes through this.
    template <typename Work>
    auto
    guard(const Work &work) const
    {
        context.events.noteProgress();
        return context.events.guard(work);
    }

    [[gnu::noinline]] bool
    storeContent(unsigned core, const Store &store)
    {
        if (program)
            program->store(core, lineOf(store.addr), store.stack);
        const bool completed = frontEnd->store(
            core, store.data ? store : probes.withValue(store));
        if (program && completed)
            program->storeCompleted(core);
        return completed;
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
        if (addr >= context.config.capacity)
            refuseAddress(addr);
    }

    [[noreturn, gnu::cold]] void
    refuseAddress(Addr addr) const
    {
        throw InputError(
            "an access at physical address " + std::to_string(addr) +
            " is past capacity=" + formatSize(context.config.capacity));
    }

    const ParamSet params;
    Context context;
    DevicePort port;
    MetadataStore metadata;
    Controller controller;
    std::unique_ptr<FrontEnd> frontEnd;
    ReadPath readPath;
    Probes probes;
    // It hears of the program here, where no part can keep anything from it.
    Promises *const program = probes.program();
    std::array<Callback, MaxCores> resumes;
    Callback llcRetry;
    bool readRefused = false;
    bool writeRefused = false;
};

SecureMemory::SecureMemory(const std::string &scheme, const ParamSet &params,
                           unsigned cores, EventQueue &events,
                           MemoryDevice &device, Stats &stats,
                           const Restart *restart)
{
    if (cores < 1 || cores > MaxCores) {
        throw InputError("the controller serves 1 to " +
                         std::to_string(MaxCores) + " cores, not " +
                         std::to_string(cores));
    }
    const SchemeInfo &info = Schemes::find("scheme", scheme, params.plugins());
    const ParamSet own = paramsFor(scheme, params);
    events.scheme = info.name;
    model = forScheme(info.name, [&] {
        return std::make_unique<Model>(info, own, cores, events, device, stats,
                                       restart);
    });
}

SecureMemory::~SecureMemory() = default;

Guarantee
SecureMemory::guarantee() const
{
    return model->guarantee();
}

bool
SecureMemory::persistsWriteBacks() const
{
    return model->context.traits.persistency != Persistency::None &&
           !model->frontEnd->persistsStores();
}

bool
SecureMemory::ignoresFlushes() const
{
    return model->context.traits.battery;
}

void
SecureMemory::addObserver(Observer &observer)
{
    model->context.observers.add(observer);
}

bool
SecureMemory::store(unsigned core, const Store &store)
{
    model->checkAddress(store.addr);
    return model->guard([&] {
        return model->probes.functional()
                   ? model->storeContent(core, store)
                   : model->frontEnd->store(core, store);
    });
}

bool
SecureMemory::onlyCountsStores() const
{
    return model->context.traits.persistency == Persistency::None &&
           !model->context.observers.any() && !model->probes.functional();
}

void
SecureMemory::countStores(uint64_t all, uint64_t to_stack)
{
    model->context.events.noteProgress();
    model->frontEnd->countStores(
        all, model->context.config.persistStack ? all : all - to_stack);
}

void
SecureMemory::onResume(unsigned core, const Callback &resume)
{
    model->resumes.at(core) = resume;
    const Callback watched = [this, core] {
        model->program->storeCompleted(core);
        model->resumes[core]();
    };
    model->frontEnd->onResume(core, model->program ? watched : resume);
}

void
SecureMemory::flush(unsigned core, Addr line, bool non_temporal)
{
    if (model->program)
        model->program->flush(core, lineOf(line));
    model->guard(
        [&] { model->frontEnd->flush(core, lineOf(line), non_temporal); });
}

void
SecureMemory::fence(unsigned core)
{
    if (model->program)
        model->program->fence(core);
    model->guard([&] { model->frontEnd->fence(core); });
}

bool
SecureMemory::read(Addr line, const Callback &done)
{
    model->checkAddress(line);
    const bool accepted =
        model->guard([&] { return model->readPath.read(lineOf(line), done); });
    model->readRefused |= !accepted;
    return accepted;
}

bool
SecureMemory::writeBack(Addr line, const uint8_t *data)
{
    model->checkAddress(line);
    const bool accepted = model->guard(
        [&] { return model->frontEnd->writeBack(lineOf(line), data); });
    model->writeRefused |= !accepted;
    if (model->program && accepted)
        model->program->writeBackTaken(lineOf(line));
    return accepted;
}

bool
SecureMemory::overwrite(Addr line, const uint8_t *data)
{
    model->checkAddress(line);
    if (model->controller.writeBackWaiting()) {
        model->writeRefused = true;
        return false;
    }
    // To the observers it is a store that need not persist, evicted at once.
    if (model->program)
        model->program->store(0, line, true);
    model->guard([&] {
        model->context.observers.notify(
            &Observer::stored, 0U, Store{line, LineBytes, true, data}, false);
    });
    PageState &page = model->context.pages[line];
    page.dirty |= lineBit(line);
    page.flushed &= ~lineBit(line);
    return writeBack(line, data);
}

void
SecureMemory::onRetry(const Callback &retry)
{
    model->llcRetry = retry;
}

void
SecureMemory::writeUntimed(const Store &store)
{
    model->checkAddress(store.addr);
    model->guard([&] { model->frontEnd->writeUntimed(store); });
}

void
SecureMemory::closeEpochs()
{
    if (model->program)
        model->program->closeEpochs();
    model->guard([&] { model->frontEnd->closeEpochs(); });
    model->controller.sendWarmedWrites();
}

void
SecureMemory::settle()
{
    if (model->controller.ett.unsealed())
        model->guard([&] { model->controller.sealEpoch(0); });
}

void
SecureMemory::beginWarming(size_t backlog)
{
    model->controller.beginWarming(backlog);
}

void
SecureMemory::warm(const WarmSteps &batch)
{
    Context &context = model->context;
    FrontEnd &front_end = *model->frontEnd;
    const bool stores_persist =
        context.traits.persistency != Persistency::None &&
        front_end.persistsStores();
    front_end.countStores(batch.stores, batch.persistentStores);
    if (stores_persist && context.traits.persistency == Persistency::Strict)
        model->controller.expectCaptures(batch.persistentStores);
    const bool stores_matter = stores_persist || context.observers.any();
    for (const WarmStep &step : batch.steps) {
        if (step.kind == WarmStep::Store && !stores_matter)
            continue;
        model->checkAddress(step.addr);
        if (step.kind == WarmStep::Store) {
            model->guard([&] {
                front_end.warmStore({step.addr, step.size, step.stack});
            });
        } else if (step.kind == WarmStep::Read) {
            model->guard([&] { model->readPath.warm(lineOf(step.addr)); });
        } else if (step.kind == WarmStep::WriteBack) {
            writeBack(step.addr);
        } else if (step.kind == WarmStep::Fence) {
            fence(0);
        } else {
            flush(0, step.addr, step.kind == WarmStep::NonTemporalLine);
        }
    }
    model->controller.sendWarmedWrites();
}

void
SecureMemory::endWarming()
{
    model->guard([&] { model->controller.endWarming(); });
}

size_t
SecureMemory::backlog() const
{
    return model->controller.inFlight();
}

bool
SecureMemory::warmedScheme() const
{
    return model->controller.warmedScheme();
}

const uint8_t *
SecureMemory::deliveredLine() const
{
    return model->probes.deliveredLine();
}

void
SecureMemory::mapPage(Addr virtual_address, Addr physical)
{
    model->probes.mapPage(virtual_address, physical);
}

void
SecureMemory::publish()
{
    model->guard([&] { model->probes.publish(idle()); });
}

PersistenceDomain *
SecureMemory::persistenceDomain()
{
    return model->probes.persistenceDomain();
}

void
SecureMemory::cleanUntimed()
{
    if (!model->probes.functional())
        nvmm::cleanUntimed(model->context, model->metadata);
}

Snapshot
SecureMemory::snapshot()
{
    return takeSnapshot(model->params, model->context, model->metadata);
}

bool
SecureMemory::restore(const Snapshot &snapshot)
{
    if (model->probes.functional())
        return snapshot.blocks.empty() && snapshot.counters.empty();
    return model->guard([&] {
        return loadSnapshot(snapshot, model->params, model->context,
                            model->metadata);
    });
}

Cycles
SecureMemory::lastDurable() const
{
    return model->controller.lastDurable();
}

bool
SecureMemory::idle() const
{
    return model->controller.idle() && model->readPath.idle() &&
           model->port.idle();
}

std::string
SecureMemory::whyStuck() const
{
    return model->controller.whyStuck();
}

Guarantee
guaranteeOf(const std::string &scheme, const ParamSet &params)
{
    EventQueue events;
    IdealDevice device(events);
    Stats stats;
    return SecureMemory(scheme, params, 1, events, device, stats).guarantee();
}

} // namespace secnvm::nvmm
