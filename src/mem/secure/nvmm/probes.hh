// The observers that parameters switch on: content, faults, the crash checker
// and the timeline. None of them changes a cycle count.

#ifndef SECNVM_NVMM_PROBES_HH
#define SECNVM_NVMM_PROBES_HH

#include <memory>

#include "mem/secure/base/random.hh"
#include "mem/secure/nvmm/content/content_layer.hh"
#include "mem/secure/nvmm/crash/crash_checker.hh"
#include "mem/secure/nvmm/secure_memory.hh"
#include "mem/secure/nvmm/timeline.hh"

namespace secnvm::nvmm
{

class Probes
{
  public:
    static ParamSpecs paramSpecs();
    // Throws InputError for parameters that do not fit together.
    static void check(const ParamSet &params);

    Probes(Context &context, const ParamSet &params, const SchemeInfo &info,
           const Scheme &scheme);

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
        return content ? content->delivered().data() : nullptr;
    }
    void mapPage(Addr virtual_address, Addr physical);
    void publish();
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
    std::unique_ptr<FaultInjector> faults;
    std::unique_ptr<CrashChecker> checker;
    std::unique_ptr<ContentLayer> content;
    std::unique_ptr<Timeline> timeline;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_PROBES_HH
