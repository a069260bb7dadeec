// When the tuples and the root of an epoch become durable (`epoch_commit`).
//
// streaming: the oldest epoch's tuples drain as they come, and each update
// writes the root register. NVM and the root agree only at epoch boundaries.
//
// atomic: the tuples stay locked until the whole epoch is gathered and hashed,
// and are then released with the root in one cycle. Those that must leave the
// WPQ sooner, for want of room or ahead of a re-encryption, go through an undo
// log. A crash at any cycle recovers to the last boundary.

#ifndef SECNVM_NVMM_SCHEMES_EPOCH_COMMIT_HH
#define SECNVM_NVMM_SCHEMES_EPOCH_COMMIT_HH

#include "mem/secure/base/ring.hh"
#include "mem/secure/nvmm/schemes/undo_log.hh"

namespace secnvm::nvmm
{

class EpochCommit
{
  public:
    static ParamSpec paramSpec();

    explicit EpochCommit(const SchemeParts &parts);

    const bool atomic;

    // As the scheme's hooks of the same names.
    void admitted(Persist &persist);
    void
    gathered(const Persist &persist)
    {
        count(persist);
    }
    bool mayReencrypt(const Persist &persist);

    // The root has been hashed, by this persist.
    void rootHashed(const Persist &persist);
    // For each persist that the hashed root covers, before it is finished.
    void
    updateDone(const Persist &persist)
    {
        count(persist);
    }

    // The oldest epoch has grown, been sealed, or just become the oldest.
    void review();

    static void recover(CrashImage &image);

  private:
    enum class PageState
    {
        NotSaved,
        Saving,
        Saved,
    };

    uint64_t &
    stepsOf(EpochId epoch)
    {
        return steps[epoch % steps.size()];
    }
    bool
    holdsOldest()
    {
        return !locked.empty() && locked.front()->epoch == ett.oldest();
    }
    void count(const Persist &persist);
    void spillOne();
    void commit();

    BmtScheduler &scheduler;
    WritePendingQueue &wpq;
    EpochTrackingTable &ett;
    const Callback retryAdmission;
    const unsigned wpqEntries;
    UndoLog log;

    // In persist order.
    Ring<Persist *> locked;
    // For each ETT entry: its gathered tuples plus its finished updates.
    std::vector<uint64_t> steps;
    // Of the oldest epoch.
    uint64_t spilled = 0;
    PageState page = PageState::NotSaved;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_SCHEMES_EPOCH_COMMIT_HH
