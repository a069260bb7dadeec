// Carries out the steps of tree updates, when the scheme asks for them. One
// step hashes a persist's pending node and puts the hash into its parent,
// which must be on chip and verified first.
//
// A PTT entry holds its pending node as it left it, and keeps that block
// pinned until the parent has the hash. So a younger update never leaks into
// an older one's root, and a miss never sees a parent that is out of date.

#ifndef SECNVM_NVMM_BMT_SCHEDULER_HH
#define SECNVM_NVMM_BMT_SCHEDULER_HH

#include <functional>

#include "mem/secure/nvmm/metadata_store.hh"
#include "mem/secure/nvmm/persist_tracking_table.hh"

namespace secnvm::nvmm
{

class Scheme;

enum class HashUnit
{
    // Each level has its own, and the scheme uses it for one node at a time.
    PerLevel,
    // One pipelined unit for all levels, which starts a hash a cycle.
    Pipelined,
};

class BmtScheduler
{
  public:
    BmtScheduler(Context &context, MetadataStore &metadata);

    void attach(Scheme &scheme, std::function<void(Persist &)> on_finish);

    bool
    full() const
    {
        return ptt.full();
    }
    void admit(Persist &persist);

    // Starts a step, once `counterReady`. At its end the pending node moves
    // up a level and the scheme's nodeUpdated() runs, never before this
    // returns.
    void updateNode(Persist &persist, HashUnit unit);

    // From nodeUpdated(), before the root: the block that has just taken the
    // hash is written to NVM with the persist's tuple.
    void addNodeToTuple(Persist &persist);

    // `from` stops at its pending node. `to` must be on a path through that
    // node, and must not have started to hash it.
    void handOver(Persist &from, Persist &to);

    // Writes the root that this persist computed to the persistent register.
    void commitRoot(const Persist &persist);
    // The same for the root that was computed last.
    void commitLatestRoot();

    // Frees the PTT entry. The persist counts as durable once it is both
    // finished and released.
    void finish(Persist &persist);

  private:
    void startHash(Persist &persist, HashUnit unit);
    void endHash(Persist &persist);

    Context &context;
    MetadataStore &metadata;
    PersistTrackingTable ptt;
    Scheme *scheme = nullptr;
    std::function<void(Persist &)> onFinish;
    Cycles nextIssue;
    // Whether the block being passed to nodeUpdated() was dirty before.
    bool wasDirty = false;
    uint64_t &treeUpdates;
    uint64_t &rootUpdates;
    uint64_t &coalesced;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_BMT_SCHEDULER_HH
