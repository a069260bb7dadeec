// The ETT: the epochs in progress, oldest first. Epochs complete in order, and
// a level of the tree belongs to one epoch at a time: an epoch gets it only
// when every update of the one before has left it.
//
// The epochs of all cores are in one order, since they share one root.

#ifndef SECNVM_NVMM_CONTROLLER_EPOCH_TRACKING_TABLE_HH
#define SECNVM_NVMM_CONTROLLER_EPOCH_TRACKING_TABLE_HH

#include <array>
#include <functional>

#include "mem/secure/base/ring.hh"
#include "mem/secure/nvmm/context.hh"
#include "mem/secure/nvmm/persist.hh"

namespace secnvm::nvmm
{

struct Epoch
{
    EpochId id = 0;
    // A bit for each core whose epoch this is. Write-backs that belong to no
    // core's epoch join whichever is open.
    unsigned cores = 0;
    // No persist will be added.
    bool sealed = false;
    uint32_t persists = 0;
    uint32_t durable = 0;
    // For each level, the updates that will not hash it (again).
    std::array<uint32_t, MaxTreeLevels + 1> passed{};

    bool
    hasLeft(unsigned level) const
    {
        return sealed && passed[level] == persists;
    }
};

class EpochTrackingTable
{
  public:
    explicit EpochTrackingTable(Context &context) : context(context) {}

    bool
    empty() const
    {
        return epochs.empty();
    }
    EpochId
    oldest() const
    {
        return first;
    }
    bool
    contains(EpochId id) const
    {
        return id - first < epochs.size();
    }
    Epoch &
    operator[](EpochId id)
    {
        require(contains(id), "the ETT does not hold that epoch");
        return epochs[id - first];
    }

    // The youngest epoch if it is not sealed, else null.
    Epoch *
    unsealed()
    {
        return empty() || epochs.back().sealed ? nullptr : &epochs.back();
    }

    // The same, but begins one if there is none.
    Epoch &
    open()
    {
        if (!unsealed())
            epochs.push({first + epochs.size()});
        return epochs.back();
    }

    // Whether the table has room for the epoch's persists to be admitted.
    bool
    hasEntry(EpochId id) const
    {
        return id - first <
               uint64_t(context.config.ettEntries) * context.cores;
    }

    // Whether the persist's epoch holds the level of its pending node. The
    // root passes on only when the older epoch is complete, so that it never
    // runs ahead of that epoch's tuples.
    bool
    mayUpdate(const Persist &persist)
    {
        const unsigned level = persist.pendingNode.level;
        return persist.epoch == first ||
               (level > context.organization.topLevel() &&
                (*this)[persist.epoch - 1].hasLeft(level));
    }

    // Records that a persist is done with a level. Returns whether that was
    // the last one, so that the next epoch now holds the level.
    bool
    pass(const Persist &persist, unsigned level)
    {
        Epoch &epoch = (*this)[persist.epoch];
        epoch.passed[level]++;
        return epoch.hasLeft(level);
    }

    // Removes and reports the oldest epochs, while they are sealed and all
    // their persists are durable.
    [[gnu::noinline]] void
    completeEpochs()
    {
        while (!empty() && epochs.front().sealed &&
               epochs.front().durable == epochs.front().persists) {
            const unsigned cores = epochs.pop().cores;
            const EpochId id = first++;
            context.observers.notify(&Observer::epochCompleted, id);
            onCompletion(id, cores);
        }
    }

    std::function<void(EpochId, unsigned cores)> onCompletion;

  private:
    Context &context;
    Ring<Epoch> epochs;
    EpochId first = 0;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_CONTROLLER_EPOCH_TRACKING_TABLE_HH
