// The PTT: a slot for each tree update in progress. The entry's fields are in
// Persist, and a scheme keeps any others in a PerPersist.

#ifndef SECNVM_NVMM_CONTROLLER_PERSIST_TRACKING_TABLE_HH
#define SECNVM_NVMM_CONTROLLER_PERSIST_TRACKING_TABLE_HH

#include <vector>

#include "mem/secure/nvmm/context.hh"
#include "mem/secure/nvmm/persist.hh"

namespace secnvm::nvmm
{

class PersistTrackingTable
{
  public:
    explicit PersistTrackingTable(unsigned entries) : spares(entries)
    {
        for (unsigned slot = entries; slot-- > 0;)
            spare.push_back(slot);
    }

    bool
    full() const
    {
        return spares == 0;
    }

    void
    allocate(Persist &persist)
    {
        persist.pttSlot = spare[--spares];
    }

    void
    free(const Persist &persist)
    {
        spare[spares++] = persist.pttSlot;
    }

  private:
    // The first `spares` are free.
    std::vector<unsigned> spare;
    size_t spares;
};

// A scheme's own field of the PTT. It is valid from admitted(), where the
// scheme sets it, until the scheme finishes the update.
template <typename T>
class PerPersist
{
  public:
    explicit PerPersist(const Context &context)
        : slots(context.config.pttEntries)
    {}

    T &
    operator[](const Persist &persist)
    {
        return slots[persist.pttSlot];
    }

  private:
    std::vector<T> slots;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_CONTROLLER_PERSIST_TRACKING_TABLE_HH
