#include "mem/secure/gem5/warming.hh"

#include <utility>

namespace gem5
{

void
Warming::begin(secnvm::DeviceMonitor &monitor, size_t backlog)
{
    device = &monitor;
    device->warming = true;
    model->beginWarming(backlog);
}

void
Warming::add(Step::Kind kind, Addr addr)
{
    constexpr size_t BatchSteps = 1 << 16;
    if (batch.steps.size() >= BatchSteps)
        apply();
    batch.steps.push_back({addr, kind});
}

void
Warming::addStore(const secnvm::nvmm::Store &store, bool persists)
{
    add(Step::Store, store.addr);
    batch.steps.back().size = store.size;
    batch.steps.back().stack = store.stack;
    batch.stores++;
    batch.persistentStores += persists;
}

void
Warming::apply()
{
    clock.runAhead();
    model->warm(batch);
    batch.clear();
    clock.runAhead();
}

void
Warming::end()
{
    apply();
    const ModelClock::Call call(clock);
    device->warming = false;
    std::exchange(device, nullptr)->restoreQueue();
    model->endWarming();
}

} // namespace gem5
