// Carries out the steps of tree updates, when the scheme asks for them. One
// step hashes a persist's pending node and puts the hash into its parent,
// which must be on chip and verified first.
//
// A PTT entry holds its pending node as it left it, and keeps that block
// pinned until the parent has the hash. So a younger update never leaks into
// an older one's root, and a miss never sees a parent that is out of date.

#ifndef SECNVM_NVMM_CONTROLLER_BMT_SCHEDULER_HH
#define SECNVM_NVMM_CONTROLLER_BMT_SCHEDULER_HH

#include <array>
#include <functional>
#include <optional>

#include "mem/secure/nvmm/controller/counter_tree_updates.hh"
#include "mem/secure/nvmm/controller/persist_tracking_table.hh"
#include "mem/secure/nvmm/metadata/metadata_store.hh"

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
    BmtScheduler(Context &context, MetadataStore &metadata,
                 DevicePort &device);

    void attach(Scheme &scheme, std::function<void(Persist &)> on_finish);

    bool
    full() const
    {
        return ptt.full();
    }
    bool
    updatesBlocks() const
    {
        return blockUpdates > 0 || (counterTree && !counterTree->idle());
    }
    void admit(Persist &persist);

    // Starts a step, once `counterReady`. At its end the pending node moves
    // up a level and the scheme's nodeUpdated() runs, never before this
    // returns. With a lazy tree or none, a path is one step of no time. The
    // MACs of a counter tree are made side by side, in its last step.
    void updateNode(Persist &persist, HashUnit unit);

    // A plain step finds the parent cached, verified and dirty. Most do, and
    // take the host far longer to report than to carry out. The next two leave
    // out nodeUpdated() after such steps, if the scheme's class
    // SkipsPlainSteps and nobody observes. No result depends on whether they
    // do.

    // updateNode(), where all that nodeUpdated() does below the root is to
    // call this again.
    void climb(Persist &persist, HashUnit unit);
    // Starts PerLevel steps of the persists from index `from` to before `to`,
    // as far as it can do so in one event, and returns where it stopped. It
    // adds them to `busy`. All that nodeUpdated() does below the root must be
    // to take one off `busy`, and to act only if none is left.
    size_t updateTogether(const Ring<Persist *> &persists, size_t from,
                          size_t to, size_t &busy);

    // The lasting effects of a persist on the nodes of a counter tree.
    void warmPath(Addr line);

    // From nodeUpdated(), before the root: the block that has just taken the
    // hash is written to NVM with the persist's tuple.
    void addNodeToTuple(Persist &persist);

    // Under `tree_update=lazy`, hashes a block into its parent, outside any
    // persist. That happens by itself before a changed block leaves the chip.
    // A block of a counter tree is written too.
    void updateParent(MetadataBlock &block);

    // `from` stops at its pending node. `to` must be on a path through that
    // node, and must not have started to hash it.
    void handOver(Persist &from, Persist &to);

    // Writes the root that this persist computed to the persistent register.
    void commitRoot(const Persist &persist);
    // The same for the root that was computed last.
    void commitLatestRoot();

    // For hashes that are no step of an update. Their time is up to the
    // caller.
    void
    countHashes(unsigned hashes)
    {
        treeUpdates += hashes;
    }

    // Frees the PTT entry. The persist counts as durable once it is both
    // finished and released.
    void finish(Persist &persist);

  private:
    // Gives the time at which the hash is done.
    Cycles issueHash(HashUnit unit);
    static void checkStep(const Persist &persist);
    void startHash(Persist &persist, HashUnit unit);
    bool start(Persist &persist, HashUnit unit);
    void startFully(Persist &persist, HashUnit unit);
    void endHash(Persist &persist);

    bool mayHurry() const;
    static bool startsPlainly(const MetadataBlock &node);
    static bool endsPlainly(const Persist &persist);
    void startPlainly(Persist &persist);
    void endPlainly(Persist &persist);
    template <HashUnit Unit>
    struct ClimbStep;
    void endTogether(size_t count, size_t &busy);

    void stepCounter(Persist &persist);
    void countHash(const MetadataBlock *parent);
    void endStep(Persist &persist);
    void endUpdate(MetadataBlock &block, MetadataBlock *parent);

    Context &context;
    MetadataStore &metadata;
    PersistTrackingTable ptt;
    Scheme *scheme = nullptr;
    std::function<void(Persist &)> onFinish;
    bool skipsPlainSteps = false;
    Cycles nextIssue;
    // The steps of updateTogether() that end in one event.
    std::array<Persist *, MaxTreeLevels> together{};
    // During nodeUpdated(): the persist, and whether its block was dirty
    // before.
    const Persist *changedBy = nullptr;
    bool wasDirty = false;
    unsigned blockUpdates = 0;
    uint64_t &treeUpdates;
    uint64_t &rootUpdates;
    uint64_t &coalesced;
    std::optional<CounterTreeUpdates> counterTree;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_CONTROLLER_BMT_SCHEDULER_HH
