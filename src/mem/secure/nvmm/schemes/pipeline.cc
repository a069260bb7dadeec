// Pipelined updates: one persist a level, in persist order. They all move up
// together, when the last has finished its node, so a miss makes a bubble.

#include "mem/secure/base/ring.hh"
#include "mem/secure/nvmm/scheme.hh"

namespace secnvm::nvmm
{
namespace
{

class Pipeline : public Scheme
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

    void
    nodeUpdated(Persist &persist) override
    {
        busy--;
        if (persist.rootHashed()) {
            left++;
            commitInOrder();
        }
        step();
    }

  private:
    void
    step()
    {
        if (busy > 0)
            return;
        if (entered < queue.size() && queue[entered]->counterReady)
            entered++;
        busy = entered - left;
        for (size_t i = left; i < entered; i++)
            scheduler.updateNode(*queue[i], HashUnit::PerLevel);
    }

    void
    commitInOrder()
    {
        for (; left > 0 && queue.front()->gathered; left--, entered--)
            commit(*queue.pop());
    }

    // Of these, the first `entered` have entered the pipeline, and the first
    // `left` have left it and wait only for their tuple.
    Ring<Persist *> queue;
    size_t entered = 0;
    size_t left = 0;
    // The entries whose ready bit is clear.
    size_t busy = 0;
};

const SchemeRegistration<Pipeline>
    pipelineScheme("pipeline",
                   "Strict persistency; tree updates pipelined in lock step",
                   {Persistency::Strict});

} // anonymous namespace

} // namespace secnvm::nvmm
