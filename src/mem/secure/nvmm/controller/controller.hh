// Takes each persist from its capture to its end. Persists reserve a WPQ
// entry, travel to the controller and are admitted strictly in the order of
// their capture; from there the scheme is in charge.

#ifndef SECNVM_NVMM_CONTROLLER_CONTROLLER_HH
#define SECNVM_NVMM_CONTROLLER_CONTROLLER_HH

#include <functional>
#include <memory>

#include "mem/secure/base/pool.hh"
#include "mem/secure/base/ring.hh"
#include "mem/secure/nvmm/controller/page_reencryptor.hh"
#include "mem/secure/nvmm/controller/warmer.hh"
#include "mem/secure/nvmm/scheme.hh"

namespace secnvm::nvmm
{

class Controller : private WritePendingQueue::Listener
{
  public:
    Controller(Context &context, const SchemeInfo &info,
               const ParamSet &params, MetadataStore &metadata,
               DevicePort &device);

    // Starts a persist of the line as it is now, and returns its id. Under
    // epoch persistency it joins the ETT's open epoch.
    uint64_t capture(Addr line, PageState &page, bool write_back);

    // No persist will be added to the open epoch.
    void sealEpoch(unsigned cores);

    // In between, a capture is over at once, but for the last `backlog` of
    // them, which then start together. Both need an idle() controller.
    void beginWarming(size_t backlog);
    void endWarming();
    // Those that are known not to be among the last need not wait, and so
    // find the metadata that their line's fill brought, as they would in time.
    void
    expectCaptures(uint64_t count)
    {
        capturesDue = count;
    }
    // Until then, the device's counts may lack some of warming's writes.
    void
    sendWarmedWrites()
    {
        warmer.sendWrites();
    }
    // Whether warming has kept the scheme's own state up so far.
    bool
    warmedScheme() const
    {
        return schemeWarmed;
    }

    // Every persist up to this id has a WPQ entry.
    uint64_t
    lastSent() const
    {
        return captures - unsent.size();
    }
    uint64_t
    lastCaptured() const
    {
        return captures;
    }
    // Under `fence=durable`: every persist up to this id is durable.
    uint64_t
    durableUpTo() const
    {
        return captures - durableInOrder.size();
    }
    // The id of the line's latest persist that has none, or 0.
    uint64_t unsentPersistOf(Addr line) const;
    // The LLC has room for one write-back that has none.
    bool
    writeBackWaiting() const
    {
        return lastWriteBack > lastSent();
    }

    Cycles
    lastDurable() const
    {
        return durableAt;
    }
    size_t
    inFlight() const
    {
        return pool.inUse() - spent.size();
    }
    bool
    idle() const
    {
        return inFlight() == 0 && ett.empty() && !scheduler.updatesBlocks() &&
               scheme->idle();
    }

    // What the oldest unfinished persist still lacks.
    std::string whyStuck() const;

    Scheme &
    activeScheme() const
    {
        return *scheme;
    }

    // These run when lastSent() has grown, and when durableUpTo() may have.
    Callback onSent;
    Callback onDurable;
    // Runs with the mask of the cores whose epoch has completed.
    std::function<void(unsigned)> onEpochCompleted;

    EpochTrackingTable ett;

  private:
    enum class Overflow
    {
        NotStarted,
        Reencrypting,
        Reencrypted,
    };

    struct Captured
    {
        Addr line = 0;
        PageState *page = nullptr;
        bool writeBack = false;
    };

    void counterReady(Persist &persist) override;
    void gathered(Persist &persist) override;
    void released(Persist &persist) override;
    void drained(Persist &persist) override;
    void finished(Persist &persist);
    void completed(EpochId epoch, unsigned cores);

    void start(Addr line, PageState &page, bool write_back);
    void warmInTurn(Addr line, PageState &page, bool write_back);
    void warm(Addr line, PageState &page, bool write_back);
    void send();
    void sendOldest();
    void admitLater();
    void admitWaiting();
    bool mayAdmit(Persist &persist);
    bool reencrypt(Persist &persist);
    void admit(Persist &persist);
    void becomeDurable(Persist &persist);
    void retire(Persist &persist);

    Context &context;
    WritePendingQueue wpq;
    BmtScheduler scheduler;
    SchemeStorage storage;
    RootMover rootMover;
    PageReencryptor reencryptor;
    Warmer warmer;
    std::unique_ptr<Scheme> scheme;
    bool schemeWarmed;
    bool warming = false;
    // The latest captures of warming, at most `heldLimit` of them.
    Ring<Captured> held;
    size_t heldLimit = 0;
    uint64_t capturesDue = 0;

    Pool<Persist> pool;
    const PersistFields blank;
    // Persists that are over. Callers up the stack may still hold them, so
    // they are recycled only when the next one is admitted.
    Ring<Persist *> spent;
    // Waiting for a WPQ entry.
    Ring<Persist *> unsent;
    // On their way, or arrived and waiting for the PTT, the ETT or an
    // overflow.
    Ring<Persist *> sent;
    size_t arrived = 0;
    // For each persist past durableUpTo(), whether it is durable.
    Ring<uint8_t> durableInOrder;

    uint64_t captures = 0;
    uint64_t lastWriteBack = 0;
    Cycles nextSend;
    Cycles lastArrival;
    Cycles durableAt;
    bool sendScheduled = false;
    bool admitScheduled = false;
    Overflow overflow = Overflow::NotStarted;

    uint64_t &persists;
    uint64_t &writeBackPersists;
    uint64_t &overflows;
    Histogram &latency;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_CONTROLLER_CONTROLLER_HH
