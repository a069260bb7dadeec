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
    if (steps.size() >= BatchSteps)
        apply();
    steps.push_back({addr, kind});
}

void
Warming::addStore(const secnvm::nvmm::Store &store, bool persists)
{
    add(Step::Store, store.addr);
    steps.back().size = store.size;
    steps.back().stack = store.stack;
    persistentStores += persists;
}

void
Warming::apply()
{
    clock.runAhead();
    model->expectStores(std::exchange(persistentStores, 0));
    for (const Step &step : steps) {
        if (step.kind == Step::Store) {
            model->store(0, {step.addr, step.size, step.stack});
        } else if (step.kind == Step::Flush) {
            model->flush(0, step.addr);
        } else if (step.kind == Step::Fence) {
            model->fence(0);
        } else if (step.kind == Step::WriteBack) {
            model->writeBack(step.addr);
        } else {
            model->read(step.addr, [] {});
            clock.events().runAll();
        }
    }
    steps.clear();
    clock.runAhead();
}

void
Warming::end()
{
    apply();
    const ModelClock::Call call(clock);
    device->warming = false;
    std::exchange(device, nullptr)->device.restoreBacklog();
    model->endWarming();
}

} // namespace gem5
