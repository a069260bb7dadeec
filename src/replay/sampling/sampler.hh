// Cuts a feeder's accesses into the cells of a WindowPlan, once for all the
// machines of a run. Cells hold equal work, not equal instructions: stores
// that must persist and traffic to memory count for more, so that a short
// burst which takes much of the time also gets many windows.

#ifndef SECNVM_REPLAY_SAMPLING_SAMPLER_HH
#define SECNVM_REPLAY_SAMPLING_SAMPLER_HH

#include "mem/secure/sampling/window_plan.hh"
#include "replay/feeder.hh"
#include "replay/sampling/warm_batch.hh"

namespace secnvm::replay
{

// A stretch of the run with one treatment.
struct Piece
{
    Treatment treatment = Treatment::Warm;
    // It fills one of these two.
    WarmBatch warm;
    AccessBatch detailed;
    uint64_t instructions = 0;
    // Of a window, which may come in several pieces.
    uint64_t weight = 1;
    bool endsWindow = false;
    // Measurement begins after it.
    bool endsWarmup = false;
};

class Sampler
{
  public:
    Sampler(Feeder &feeder, const ParamSet &params, const RunOptions &options);

    // Returns false when the run is over. Throws InputError.
    bool next(Piece &piece);

    uint64_t
    queueRoom() const
    {
        return plan.queueRoom();
    }

  private:
    bool persists(const Access &access) const;
    // To memory.
    static unsigned tripsOf(const Access &access);
    // Gives take() the chunk's accesses, at most to the end of the cell.
    template <typename Take>
    uint64_t takeCell(const Take &take);
    void fill(Piece &piece);
    // Returns false when the run is over.
    bool refill();
    Treatment treatment() const;

    Feeder &feeder;
    WindowPlan plan;
    const int64_t cellWork;
    // The flags of a store that need not persist.
    const uint8_t volatileFlags;
    bool measuring;
    Chunk chunk;
    size_t cursor = 0;
    const Addr *victims = nullptr;
    // The work that the present cell still takes.
    int64_t room;
};

} // namespace secnvm::replay

#endif // SECNVM_REPLAY_SAMPLING_SAMPLER_HH
