// The CPU side of persistency, for all cores. It turns stores, flushes, fences
// and write-backs into persists and epochs, knows which lines are durable
// already, and says when a core must wait.
//
// A line is in at most one core's open epoch. A core that writes another's
// line closes that epoch first, so the line persists in coherence order.

#ifndef SECNVM_NVMM_FRONT_END_HH
#define SECNVM_NVMM_FRONT_END_HH

#include <vector>

#include "mem/secure/nvmm/controller.hh"
#include "mem/secure/nvmm/secure_memory.hh"

namespace secnvm::nvmm
{

class PersistFrontEnd
{
  public:
    PersistFrontEnd(Context &context, Controller &controller);

    // As in SecureMemory.
    bool store(unsigned core, const Store &store);
    void flush(unsigned core, Addr line);
    void fence(unsigned core);
    bool writeBack(Addr line, const uint8_t *data);
    void writeUntimed(const Store &store);
    void closeEpochs();
    void
    onResume(unsigned core, const Callback &resume)
    {
        cores[core].resume = resume;
    }

    // Ends the waits that are over, now that a persist has its WPQ entry or
    // an epoch has completed.
    void wakeCores();

  private:
    struct OpenLine
    {
        Addr line;
        PageState *page;
    };

    struct Core
    {
        Callback resume;

        // The open epoch: its lines in the order of their first store, and
        // its persistent stores.
        std::vector<OpenLine> lines;
        uint64_t stores = 0;

        uint64_t epochsClosed = 0;
        uint64_t epochsCompleted = 0;

        // What a held store waits for, and where its time is charged.
        uint64_t persistNeeded = 0;
        uint64_t epochsNeeded = 0;
        uint64_t *heldBy = nullptr;
        Cycles heldSince;
    };

    void storeInEpoch(unsigned core, Addr line, PageState &page,
                      bool persistent);
    void closeOthersEpochs(unsigned core, Addr line, const PageState &page);
    void addToEpoch(unsigned core, Addr line, PageState &page);
    void closeEpoch(unsigned core);
    uint64_t *obstacle(const Core &core) const;

    Context &context;
    Controller &controller;
    std::vector<Core> cores;
    // The cores whose open epoch has had a line evicted into the ETT's.
    unsigned evictedFrom = 0;

    uint64_t &stores;
    uint64_t &persistentStores;
    uint64_t &flushes;
    uint64_t &fences;
    uint64_t &epochs;
    uint64_t &droppedWriteBacks;
    uint64_t &wpqStalls;
    uint64_t &ettStalls;
    uint64_t &fenceStalls;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_FRONT_END_HH
