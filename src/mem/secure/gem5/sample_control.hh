// Cuts what one core commits into the cells of a WindowPlan, and leaves the
// simulation loop wherever the script must switch between the atomic CPU,
// which warms, and the O3 CPU, which measures.
//
// Each scheme is a gem5 of its own. So that all get the same windows, a cell's
// work counts only what no timing can change: instructions, stores, flushes.
//
// A system call makes all the flushes of a sync at once. If the atomic CPU
// meets a large one, they wait for the O3 CPU, which runs the next
// instruction.

#ifndef SECNVM_GEM5_SAMPLE_CONTROL_HH
#define SECNVM_GEM5_SAMPLE_CONTROL_HH

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "mem/request.hh"
#include "mem/secure/base/params.hh"
#include "mem/secure/gem5/shared_files.hh"
#include "mem/secure/sampling/estimator.hh"
#include "mem/secure/sampling/window_plan.hh"
#include "params/SampleControl.hh"
#include "sim/sim_object.hh"

namespace gem5
{

class SecureMemCtrl;

class SampleControl : public SimObject
{
  public:
    using Numbers = std::map<std::string, secnvm::ParamValue>;

    // An atomic CPU leaves the loop with this cause. O3 begins to drain.
    static constexpr const char *SwitchCause = "the other CPU must run";

    PARAMS(SampleControl);
    explicit SampleControl(const Params &p);

    void init() override;
    void drainResume() override;

    // For the script, in this order.

    // Only warms so many instructions. wantsDetail() then says that it has.
    void warm(uint64_t count);
    // Samples so many instructions, or with 0 all until stop().
    void start(uint64_t count);
    bool wantsDetail() const;
    bool
    stopped() const
    {
        return phase > Phase::Sampling;
    }
    // The drain that follows, on the O3 CPU, is the last window.
    void stop();
    // After that drain: puts estimates in place of the controller's counts.
    void finish();

    uint64_t
    instructions() const
    {
        return done;
    }
    // The fields of secnvm::Window and of secnvm::Sampling.
    std::vector<Numbers> windows() const;
    Numbers summary() const;

  private:
    enum class Phase : uint8_t
    {
        Unused,
        WarmingUp,
        Sampling,
        Stopped,
        Finished,
    };

    void enter(Phase next, uint64_t count);
    void resumed();
    void committed(bool ends_instruction, bool fences, const Request *write);
    // Returns whether its flushes must wait for the O3 CPU.
    bool meetSync(const SharedFiles::Lines &lines);
    void endCell();
    void openIfDue();
    void leaveDetail();
    bool
    inWindow() const
    {
        return estimator && estimator->isOpen();
    }
    void open(uint64_t weight);
    void close(secnvm::Cycles time);
    uint64_t backlog() const;
    uint64_t persists() const;

    PersistUnit &unit;
    SecureMemCtrl &controller;
    // These need the model, which is built later.
    std::optional<secnvm::WindowPlan> plan;
    std::optional<secnvm::Estimator> estimator;
    secnvm::Sampling sampling;

    Phase phase = Phase::Unused;
    uint64_t done = 0;
    uint64_t limit = 0;
    uint64_t cellWork = 0;
    uint64_t allWork = 0;
    // In cells that one long instruction stretched to twice their length.
    uint64_t uncutWork = 0;
    // Those of a sync that waits for the O3 CPU.
    SharedFiles::Lines putOff;

    // How things stood when the O3 CPU began to drain.
    struct Pause
    {
        secnvm::Cycles time;
        uint64_t backlog;
        uint64_t persistsOver;
    };
    std::optional<Pause> pause;

    EventFunctionWrapper resumeEvent;
};

} // namespace gem5

#endif // SECNVM_GEM5_SAMPLE_CONTROL_HH
