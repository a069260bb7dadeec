#include "mem/secure/gem5/sample_control.hh"

#include <algorithm>
#include <utility>

#include "base/logging.hh"
#include "mem/secure/gem5/persist_unit.hh"
#include "mem/secure/gem5/secure_mem_ctrl.hh"
#include "mem/secure/sampling/cells.hh"
#include "sim/sim_exit.hh"
#include "sim/system.hh"

namespace gem5
{

SampleControl::SampleControl(const Params &p)
    : SimObject(p), unit(*p.unit), controller(*p.unit->params().controller),
      resumeEvent([this] { resumed(); }, name() + ".resume", false,
                  Event::Minimum_Pri)
{
    unit.coreView().onCommit = [this](bool ends, bool fences,
                                      const Request *write) {
        if (phase == Phase::WarmingUp || phase == Phase::Sampling)
            committed(ends, fences, write);
    };
    unit.putsOffSync = [this](const SharedFiles::Lines &lines) {
        return phase == Phase::Sampling && meetSync(lines);
    };
}

void
SampleControl::init()
{
    fatal_if(controller.units.size() != 1, "%s samples one core", name());
}

void
SampleControl::enter(Phase next, uint64_t count)
{
    fatal_if(phase >= next, "%s: warm() and start() come once, in that order",
             name());
    phase = next;
    done = 0;
    limit = count;
    controller.region.keepsEpochs = true;
    drainResume();
}

void
SampleControl::warm(uint64_t count)
{
    enter(Phase::WarmingUp, count);
}

void
SampleControl::start(uint64_t count)
{
    const Params &p = params();
    plan.emplace(secnvm::planWindows(p.samples, controller.values(),
                                     p.sample_window, p.sample_lead,
                                     p.store_buffer));
    estimator.emplace(controller.modelStats, plan->queueRoom());
    enter(Phase::Sampling, count);
}

bool
SampleControl::wantsDetail() const
{
    if (phase == Phase::WarmingUp)
        return done >= limit;
    // Only the O3 CPU can end a run without one more instruction.
    return phase != Phase::Sampling || done + 1 == limit ||
           plan->treatment() != secnvm::Treatment::Warm;
}

// A MemCtrl takes no request until it has resumed too.
void
SampleControl::drainResume()
{
    if (phase != Phase::Unused && phase != Phase::Finished)
        reschedule(resumeEvent, curTick(), true);
}

void
SampleControl::resumed()
{
    Warming &warming = controller.warming();
    if (controller.system()->isTimingMode()) {
        if (warming.active())
            warming.end();
        if (!inWindow() && phase == Phase::Stopped)
            open(1);
        else if (phase == Phase::Sampling)
            openIfDue();
        if (!putOff.empty())
            unit.flushAndFence(std::exchange(putOff, {}));
    } else if (!warming.active()) {
        // The next lead starts from the levels that this window has left.
        size_t in_flight = 0;
        if (const auto left = std::exchange(pause, std::nullopt)) {
            in_flight = persists() - left->persistsOver;
            const secnvm::Cycles end =
                std::max({left->time, unit.lastStore(),
                          controller.model().lastDurable()});
            estimator->noteDrain(left->backlog, end - left->time);
        }
        warming.begin(*controller.monitor, in_flight);
    }
}

void
SampleControl::committed(bool ends_instruction, bool fences,
                         const Request *write)
{
    if (fences && phase == Phase::Sampling)
        plan->noteFence();
    if (write && phase == Phase::Sampling) {
        if (write->isCacheClean()) {
            cellWork += secnvm::TrafficWork;
            plan->noteFlush();
        } else if (unit.persists(*write)) {
            cellWork += secnvm::StoreWork;
            plan->noteStores(1);
        }
    }
    if (!ends_instruction)
        return;
    done++;
    const bool detailed = !controller.warming().active();
    if (phase == Phase::WarmingUp) {
        if (detailed || done < limit)
            return;
        // As in a detailed run, no count then holds a part of the warm-up.
        controller.warming().apply();
        controller.model().closeEpochs();
        exitSimLoop(SwitchCause);
        return;
    }

    sampling.detailedInstructions += detailed;
    estimator->addInstructions(1);
    if (done == limit) {
        stop();
        controller.endRegion();
        DrainManager::instance().tryDrain();
        return;
    }
    if (++cellWork >= params().sample_window) {
        endCell();
        openIfDue();
    }
    if (!detailed && wantsDetail())
        exitSimLoop(SwitchCause);
    else if (detailed && !wantsDetail() && !pause)
        leaveDetail();
}

bool
SampleControl::meetSync(const SharedFiles::Lines &lines)
{
    if (!lines.empty())
        plan->noteFlush();
    plan->noteFence();
    if (lines.size() < secnvm::WindowPlan::LargeSync)
        return false;
    endCell();
    plan->measureSync(lines.size());
    openIfDue();
    if (!controller.warming().active())
        return false;
    putOff = lines;
    exitSimLoop(SwitchCause);
    return true;
}

void
SampleControl::endCell()
{
    allWork += cellWork;
    if (cellWork >= 2 * params().sample_window)
        uncutWork += cellWork;
    cellWork = 0;
    if (plan->advance() && inWindow())
        close(controller.clock().now());
}

void
SampleControl::openIfDue()
{
    if (!inWindow() && !controller.warming().active() &&
        plan->treatment() == secnvm::Treatment::Window)
        open(plan->weight());
}

void
SampleControl::leaveDetail()
{
    pause = Pause{controller.clock().now(), backlog(),
                  persists() - controller.model().backlog()};
    controller.monitor->saveQueue();
    // Begun inside the commit stage, it lets no further instruction commit.
    DrainManager::instance().tryDrain();
}

void
SampleControl::stop()
{
    if (stopped())
        return;
    phase = Phase::Stopped;
    controller.region.keepsEpochs = false;
    if (inWindow())
        close(controller.clock().now());
    if (controller.warming().active())
        controller.warming().apply();
    else
        open(1);
}

void
SampleControl::finish()
{
    fatal_if(phase != Phase::Stopped || !inWindow(),
             "%s finishes after stop() and a drain on the O3 CPU", name());
    phase = Phase::Finished;
    close(controller.region.last());
    sampling.warmedScheme = controller.model().warmedScheme();
    estimator->estimate(done, sampling, true);
    sampling.uncutShare = secnvm::ratio(uncutWork, allWork);
    controller.sampled = sampling;
}

void
SampleControl::open(uint64_t weight)
{
    const ModelClock::Call call(controller.clock());
    estimator->open(weight, controller.clock().now(), backlog());
}

void
SampleControl::close(secnvm::Cycles time)
{
    estimator->close(time, backlog());
}

uint64_t
SampleControl::backlog() const
{
    return unit.coreView().waitingStores() + controller.model().backlog();
}

uint64_t
SampleControl::persists() const
{
    return static_cast<uint64_t>(controller.modelStats.value("persists"));
}

std::vector<SampleControl::Numbers>
SampleControl::windows() const
{
    std::vector<Numbers> all;
    all.reserve(sampling.windows.size());
    for (const secnvm::Window &each : sampling.windows) {
        all.push_back({{"instructions", each.instructions},
                       {"weight", each.weight},
                       {"cycles", each.cycles},
                       {"error", each.error}});
    }
    return all;
}

SampleControl::Numbers
SampleControl::summary() const
{
    return {{"detailed_instructions", sampling.detailedInstructions},
            {"warmed_scheme", sampling.warmedScheme},
            {"unseen_persists", sampling.unseenPersists},
            {"uncut_share", sampling.uncutShare},
            {"seen_traffic", sampling.seenTraffic},
            {"unfilled", sampling.unfilled}};
}

} // namespace gem5
