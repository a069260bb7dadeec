// A scheme decides when a persist may update which node, and what must be
// durable before it completes. It is one file, in schemes/ or given to
// --plugin, that ends in a SchemeRegistration; nothing else has to know of it.
//
// For every persist, a scheme must in time unlock() its WPQ entry and finish()
// its update. No hook runs inside another, except that an unlock() or a
// finish() that completes an epoch runs epochCompleted() at once, and that
// the hooks on metadata blocks run whenever those change.

#ifndef SECNVM_NVMM_SCHEME_HH
#define SECNVM_NVMM_SCHEME_HH

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "mem/secure/nvmm/controller/bmt_scheduler.hh"
#include "mem/secure/nvmm/controller/epoch_tracking_table.hh"
#include "mem/secure/nvmm/controller/root_mover.hh"
#include "mem/secure/nvmm/controller/write_pending_queue.hh"
#include "mem/secure/nvmm/guarantee.hh"
#include "mem/secure/nvmm/scheme_storage.hh"

namespace secnvm::nvmm
{

class CrashImage;

// What a scheme needs on chip, for the report of its cost.
struct SchemeHardware
{
    bool ptt = true;
    // In a WPQ entry, beside the data, the counter and the MAC.
    unsigned treeBlocksPerEntry = 0;
    // Persistent ones, of 64 bits.
    unsigned registers = 0;
    // Off chip: the NVM that it needs of `scheme_region`.
    uint64_t regionBytes = 0;
    // Any other state on chip that must survive a crash.
    uint64_t persistentBytes = 0;
    // False if no persist ever takes its counter block through the WPQ.
    bool counterPerEntry = true;
};

// The hardware that a scheme drives.
struct SchemeParts
{
    const ParamSet &params;
    Context &context;
    BmtScheduler &scheduler;
    WritePendingQueue &wpq;
    EpochTrackingTable &ett;
    DevicePort &device;
    SchemeStorage &storage;
    // To be called when mayReencrypt() has become true.
    Callback retryAdmission;
    MetadataStore &metadata;
    RootMover &rootMover;
};

// A persist between the windows of a sampled run. It takes no time, and has no
// WPQ or PTT entry.
struct WarmPersist
{
    Addr line = 0;
    // Its counter has been advanced.
    const PageState &page;
    bool writeBack = false;
    bool overflow = false;

    // A scheme may change these three, the first two as in admitted().
    bool writeCounter = false;
    bool writeMac = false;
    // The levels above the counters that addNodeToTuple() would write.
    unsigned treeLevels = 0;
    // And this, for what it does once a persist has committed.
    Callback afterwards{};
};

class Scheme
{
  public:
    explicit Scheme(const SchemeParts &parts)
        : context(parts.context), scheduler(parts.scheduler), wpq(parts.wpq),
          ett(parts.ett), device(parts.device), storage(parts.storage)
    {}

    virtual ~Scheme() = default;

    // The persist has a WPQ and a PTT entry. Called in persist order.
    virtual void
    admitted(Persist &)
    {}
    // Its leaf can be hashed.
    virtual void
    counterReady(Persist &)
    {}
    // Its ciphertext, counter and MAC are in the WPQ.
    virtual void
    gathered(Persist &)
    {}
    // The step that updateNode() started is over.
    virtual void
    nodeUpdated(Persist &)
    {}

    // The persist overflows a minor counter, and every older epoch is
    // complete.
    // Its page is re-encrypted once this is true and the WPQ is empty.
    virtual bool
    mayReencrypt(const Persist &)
    {
        return true;
    }

    // The ETT's youngest epoch has got another persist, or been sealed.
    virtual void
    epochChanged()
    {}
    // The ETT has just removed this epoch.
    virtual void
    epochCompleted(EpochId)
    {}

    // The block has taken `slot` in its cache. It may not be verified yet.
    virtual void
    metadataFilled(MetadataBlock &)
    {}
    // The block was the same as in NVM, and has changed. That is before the
    // persist which changes it can be released, unless it is a tree node.
    virtual void
    metadataDirtied(MetadataBlock &)
    {}
    // The block is leaving the chip; if it is still dirty after this, it is
    // written back.
    virtual void
    metadataEvicted(MetadataBlock &)
    {}

    // Under a lazy counter tree: the block has become durable in this cycle,
    // and its counter in the parent has stepped.
    virtual void
    nodeWritten(MetadataBlock & /*block*/, MetadataBlock & /*parent*/)
    {}
    // As the machine starts: recovery has given the block to image.reload().
    virtual void
    nodeReloaded(MetadataBlock &, const LineData & /*counters*/,
                 const LineData & /*in_nvm*/)
    {}

    // Stands in for all the hooks on a Persist; those on epochs and metadata
    // blocks run as ever. Returns whether the scheme's own state and writes
    // are as they would be after them. Only a class that has this as a public
    // member of its own is taken at its word.
    virtual bool
    warm(WarmPersist &)
    {
        return false;
    }

    // False while it has work of its own under way, outside any persist.
    virtual bool
    idle() const
    {
        return true;
    }

    // A counter tree needs updates that go one at a time, in persist order,
    // and no persist that is released before its update is over.
    virtual bool
    takesCounterTree() const
    {
        return false;
    }

    // Whether the crash checker may demand whole epochs only.
    virtual bool
    commitsEpochsAtomically() const
    {
        return false;
    }
    // `usual` is what follows from the persistency and the organisation.
    virtual Guarantee
    guarantee(Guarantee usual) const
    {
        return usual;
    }
    virtual SchemeHardware
    hardware() const
    {
        return {};
    }

    // A scheme may hide this with its own. It repairs the image before the
    // tree is rebuilt and the MACs are checked, and is static so that it can
    // use nothing that a crash destroys.
    static void
    recover(CrashImage &)
    {}
    // And this: the bytes to which `scheme_region` is raised if it is less.
    static uint64_t
    regionNeeded(const MemoryLayout &)
    {
        return 0;
    }

  protected:
    // The second step of a strict persist: its root and its tuple become
    // durable together. It must be gathered, and have hashed the root.
    void
    commit(Persist &persist)
    {
        scheduler.commitRoot(persist);
        wpq.unlock(persist);
        scheduler.finish(persist);
    }

    Context &context;
    BmtScheduler &scheduler;
    WritePendingQueue &wpq;
    EpochTrackingTable &ett;
    DevicePort &device;
    SchemeStorage &storage;

  private:
    friend BmtScheduler;
    template <typename T>
    friend struct SchemeRegistration;

    // As SkipsPlainSteps says of its class.
    bool skipsPlainSteps = false;
};

// Values for the parameters that choose parts, and for `tree_levels=auto`.
// What the user sets wins over them.
using SchemeDefaults = std::vector<std::pair<std::string, std::string>>;

struct SchemeInfo
{
    static constexpr const char *Kind = "nvmm scheme";

    // In lower case.
    std::string name;
    std::string help;
    SchemeTraits traits;
    // Its own parameters. They are part of every run's ParamSet.
    ParamSpecs params;
    std::function<std::unique_ptr<Scheme>(const SchemeParts &)> create;
    void (*recover)(CrashImage &);
    SchemeDefaults defaults{};
    // The class has a warm() that it does not just inherit.
    bool warms = false;
    uint64_t (*regionNeeded)(const MemoryLayout &) = Scheme::regionNeeded;
};

using Schemes = Registered<SchemeInfo>;

// The first release's names for what Schemes does.
inline void
registerScheme(const SchemeInfo &info)
{
    const Schemes entry(info);
}

inline const SchemeInfo &
findScheme(const std::string &name)
{
    return Schemes::findOutsideRun("scheme", name);
}

inline const std::vector<SchemeInfo> &
registeredSchemes()
{
    return Schemes::builtIn();
}

template <typename T, typename = bool (T::*)(WarmPersist &)>
inline constexpr bool HasOwnWarm = false;
template <typename T>
inline constexpr bool HasOwnWarm<T, decltype(&T::warm)> = true;

// A class whose nodeUpdated() suits BmtScheduler::climb() names itself as
// `OwnerOfSkippableHook`. That holds for no class that overrides the hook.
template <typename T, typename = void>
inline constexpr bool SkipsPlainSteps = false;
template <typename T>
inline constexpr bool SkipsPlainSteps<
    T, std::enable_if_t<
           std::is_same_v<decltype(&T::nodeUpdated),
                          void (T::OwnerOfSkippableHook::*)(Persist &)>>> =
    true;

// Define one at namespace scope.
template <typename T>
struct SchemeRegistration : Schemes
{
    SchemeRegistration(const char *name, const char *help, SchemeTraits traits,
                       const ParamSpecs &params = {},
                       const SchemeDefaults &defaults = {})
        : Schemes({name, help, traits, params,
                   [](const SchemeParts &parts) {
                       std::unique_ptr<Scheme> scheme =
                           std::make_unique<T>(parts);
                       scheme->skipsPlainSteps = SkipsPlainSteps<T>;
                       return scheme;
                   },
                   T::recover, defaults, HasOwnWarm<T>, T::regionNeeded})
    {}
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_SCHEME_HH
