// The observers that parameters switch on: content, faults, the crash checker
// and the timeline. None of them changes a cycle count.

#ifndef SECNVM_NVMM_PROBES_PROBES_HH
#define SECNVM_NVMM_PROBES_PROBES_HH

#include <memory>

#include "mem/secure/base/random.hh"
#include "mem/secure/nvmm/content/content_layer.hh"
#include "mem/secure/nvmm/crash/battery.hh"
#include "mem/secure/nvmm/crash/crash_checker.hh"
#include "mem/secure/nvmm/probes/timeline.hh"
#include "mem/secure/nvmm/secure_memory.hh"

namespace secnvm::nvmm
{

class Probes
{
  public:
    static ParamSpecs paramSpecs();
    // Throws InputError for parameters that do not fit together.
    static void check(const ParamSet &params);

    Probes(Context &context, const ParamSet &params,
           const CrashChecker::Subject &subject);

    bool
    functional() const
    {
        return content != nullptr;
    }

    // The store with seeded bytes, which last until the next call.
    Store withValue(Store store);

    // As in SecureMemory.
    const uint8_t *
    deliveredLine() const
    {
        return content ? content->lines.delivered().data() : nullptr;
    }
    void mapPage(Addr virtual_address, Addr physical);
    void publish(bool idle);
    // Null if no crash is tried.
    Promises *
    program()
    {
        return checker ? &checker->program() : nullptr;
    }
    PersistenceDomain *
    persistenceDomain()
    {
        return domain.get();
    }

  private:
    const ParamSet &params;
    const SchemeInfo &info;
    Random random;
    LineData value{};
    std::unique_ptr<MemoryCipher> cipher;
    std::unique_ptr<PersistenceDomain> domain;
    // With a battery and crash points, what a crash leaves.
    std::unique_ptr<PersistenceDomain> drained;
    std::unique_ptr<FaultInjector> faults;
    std::unique_ptr<CrashChecker> checker;
    std::unique_ptr<ContentLayer> content;
    std::unique_ptr<Battery> battery;
    std::unique_ptr<Timeline> timeline;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_PROBES_PROBES_HH
