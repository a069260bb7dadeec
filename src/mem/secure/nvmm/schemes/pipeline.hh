// Pipelined updates: one persist a level, in persist order. They all move up
// together, when the last has finished its node, so a miss makes a bubble.

#ifndef SECNVM_NVMM_SCHEMES_PIPELINE_HH
#define SECNVM_NVMM_SCHEMES_PIPELINE_HH

#include "mem/secure/base/ring.hh"
#include "mem/secure/nvmm/scheme.hh"

namespace secnvm::nvmm
{

class PipelinedUpdates : public Scheme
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
        step();
    }
    void
    gathered(Persist &) override
    {
        commitInOrder();
    }
    void nodeUpdated(Persist &persist) override;

  private:
    void step();
    void commitInOrder();

    // Of these, the first `entered` have entered the pipeline, and the first
    // `left` have left it and wait only for their tuple.
    Ring<Persist *> queue;
    size_t entered = 0;
    size_t left = 0;
    // The entries whose ready bit is clear.
    size_t busy = 0;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_SCHEMES_PIPELINE_HH
