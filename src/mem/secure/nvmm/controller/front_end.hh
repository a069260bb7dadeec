// The CPU side of persistency, for all cores. The part that `persist_on`
// chooses derives from this: it decides which stores, flushes and write-backs
// become persists, and what a core must wait for. This counts, and holds it.

#ifndef SECNVM_NVMM_CONTROLLER_FRONT_END_HH
#define SECNVM_NVMM_CONTROLLER_FRONT_END_HH

#include <vector>

#include "mem/secure/nvmm/controller/controller.hh"
#include "mem/secure/nvmm/secure_memory.hh"

namespace secnvm::nvmm
{

class FrontEnd
{
  public:
    static constexpr const char *Parameter = "persist_on";
    using Part = FrontEnd;
    struct Needs
    {
        const ParamSet &params;
        Context &context;
        Controller &controller;
    };

    explicit FrontEnd(const Needs &needs);
    virtual ~FrontEnd() = default;

    // As in SecureMemory.
    virtual bool store(unsigned core, const Store &store);
    void
    countStores(uint64_t all, uint64_t persistent)
    {
        stores += all;
        persistentStores += persistent;
    }
    // While warming, when no store is held. It is not counted.
    void
    warmStore(const Store &store)
    {
        stored(0, store, persists(store));
    }
    void flush(unsigned core, Addr line, bool non_temporal);
    void fence(unsigned core);
    virtual bool writeBack(Addr line, const uint8_t *data);
    virtual void
    writeUntimed(const Store &store)
    {
        context.observers.notify(&Observer::wroteUntimed, store);
    }
    virtual void
    closeEpochs()
    {}
    void
    onResume(unsigned core, const Callback &resume)
    {
        waits[core].resume = resume;
    }

    // Ends the waits that are over, now that a persist has got further.
    void wakeCores();

    // Whether memory must follow the order of the stores. If not, it must
    // follow that of the write-backs.
    virtual bool persistsStores() const = 0;

  protected:
    // The first two tell the observers.
    virtual void stored(unsigned core, const Store &store,
                        bool persistent) = 0;
    virtual void flushed(unsigned core, Addr line) = 0;
    virtual void fenced(unsigned core) = 0;

    // The statistic of what holds the core's last store, or null.
    virtual uint64_t *obstacle(unsigned core) const = 0;

    // A final class that overrides store() with this spares each store two
    // virtual calls.
    template <typename Self>
    [[gnu::always_inline]] bool
    storeAs(Self &self, unsigned core, const Store &store)
    {
        const bool persistent = persists(store);
        countStores(1, persistent);
        require(!waits[core].heldBy, "a core that is held reported a store");
        self.stored(core, store, persistent);
        uint64_t *const held_by = self.obstacle(core);
        if (held_by)
            hold(core, *held_by);
        return !held_by;
    }

    Context &context;
    Controller &controller;

  private:
    void hold(unsigned core, uint64_t &stalls);

    struct Wait
    {
        Callback resume;
        uint64_t *heldBy = nullptr;
        Cycles since;
    };

    // Since a core's last fence. Only `lines` has the non-temporal ones.
    struct Unfenced
    {
        uint64_t flushes = 0;
        uint64_t lines = 0;
    };

    bool
    persists(const Store &store) const
    {
        return !store.stack || context.config.persistStack;
    }

    std::vector<Wait> waits;
    std::vector<Unfenced> unfenced;
    uint64_t &stores;
    uint64_t &persistentStores;
    uint64_t &flushes;
    uint64_t &bulkFlushes;
    uint64_t &bulkLines;
    uint64_t &fences;

  protected:
    uint64_t &epochs;
    uint64_t &droppedWriteBacks;
    uint64_t &wpqStalls;
    uint64_t &ettStalls;
    uint64_t &fenceStalls;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_CONTROLLER_FRONT_END_HH
