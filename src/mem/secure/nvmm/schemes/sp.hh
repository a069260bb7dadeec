// Sequential updates: one persist at a time goes from its leaf to the root.
// The root register and the WPQ entry become durable in the same cycle, and in
// persist order, so a crash always finds them in step.

#ifndef SECNVM_NVMM_SCHEMES_SP_HH
#define SECNVM_NVMM_SCHEMES_SP_HH

#include "mem/secure/base/ring.hh"
#include "mem/secure/nvmm/scheme.hh"

namespace secnvm::nvmm
{

class SequentialUpdates : public Scheme
{
  public:
    using Scheme::Scheme;

    void
    admitted(Persist &persist) override
    {
        queue.push(&persist);
    }
    void
    counterReady(Persist &) override
    {
        startOldest();
    }
    void
    gathered(Persist &) override
    {
        commitOldest();
    }
    void nodeUpdated(Persist &persist) override;

    SchemeHardware
    hardware() const override
    {
        return {false};
    }

  private:
    void startOldest();
    void commitOldest();

    Ring<Persist *> queue;
    bool started = false;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_SCHEMES_SP_HH
