// Every step that the model takes, as it takes it. Debug output, property
// tests and content all ride on these events. An observer cannot act on the
// model, so cycle counts are the same with any set of them.

#ifndef SECNVM_NVMM_OBSERVER_HH
#define SECNVM_NVMM_OBSERVER_HH

#include <vector>

#include "mem/secure/base/memory_device.hh"
#include "mem/secure/base/tree_geometry.hh"
#include "mem/secure/nvmm/persist.hh"

namespace secnvm::nvmm
{

struct Store;

class Observer
{
  public:
    virtual ~Observer() = default;

    // The front end.
    virtual void
    stored(unsigned /*core*/, const Store &, bool /*persistent*/)
    {}
    virtual void
    wroteUntimed(const Store &)
    {}
    virtual void
    flushed(unsigned /*core*/, Addr /*line*/)
    {}
    virtual void
    fenced(unsigned /*core*/)
    {}
    // `data` is null if the engine does not know it.
    virtual void
    wroteBack(Addr /*line*/, const uint8_t * /*data*/)
    {}
    virtual void
    coreHeld(unsigned /*core*/)
    {}
    virtual void
    coreResumed(unsigned /*core*/)
    {}
    // The core's stores so far belong to this epoch or to older ones.
    virtual void
    epochClosed(unsigned /*core*/, EpochId)
    {}
    // Before any block of the next epoch is released.
    virtual void
    epochCompleted(EpochId)
    {}

    // The life of a persist. Its tuple and its tree update go side by side.
    virtual void
    captured(const Persist &)
    {}
    virtual void
    admitted(const Persist &)
    {}
    virtual void
    counterAdvanced(const Persist &)
    {}
    virtual void
    gathered(const Persist &)
    {}
    virtual void
    released(const Persist &)
    {}
    virtual void
    drained(const Persist &)
    {}
    // The persist's pending node is due; its parent may yet have to be read.
    virtual void
    nodeRequested(const Persist &)
    {}
    virtual void
    nodeStarted(const Persist &)
    {}
    // The pending node's hash has gone into its parent.
    virtual void
    nodeUpdated(const Persist &)
    {}
    // The pending node, as this persist has just left it, joins the tuple.
    virtual void
    nodeAddedToTuple(const Persist &)
    {}
    // `from` stops at its pending node, and `to` will hash that for both.
    virtual void
    handedOver(const Persist & /*from*/, const Persist & /*to*/)
    {}
    // The root that this persist computed, or the latest if it is null.
    virtual void
    rootCommitted(const Persist *)
    {}
    virtual void
    durable(const Persist &)
    {}
    // The last event of a persist.
    virtual void
    retired(const Persist &)
    {}

    // A metadata block is on chip from its arrival until it is dropped.
    virtual void
    metadataMissed(BlockKind, Addr)
    {}
    virtual void
    metadataArrived(BlockKind, Addr)
    {}
    virtual void
    metadataVerified(BlockKind, Addr)
    {}
    // Under `tree_update=lazy`: its hash has gone into its parent. Or its
    // counter there has stepped, and it is durable with the MAC for that.
    virtual void
    metadataHashed(BlockKind, Addr)
    {}
    // A write-back has taken the block as it is now.
    virtual void
    metadataQueued(BlockKind, Addr)
    {}
    virtual void
    metadataWrittenBack(BlockKind, Addr)
    {}
    virtual void
    metadataDropped(BlockKind, Addr)
    {}

    // A node has become a root. Or it is none any more, and its hash has gone
    // up to the next; with `written`, the nodes between reach NVM with that.
    virtual void
    rootAdded(NodeLabel)
    {}
    virtual void
    rootDropped(NodeLabel, bool /*written*/)
    {}

    // The page of a persist that overflows is re-encrypted before it is
    // admitted, in groups of the lines that share a MAC block.
    virtual void
    reencryptionStarted(const Persist &)
    {}
    virtual void
    groupReencrypted(const Persist &, unsigned /*group*/)
    {}

    // What a scheme keeps in SchemeStorage has become durable.
    virtual void
    schemeRegisterSet(unsigned /*index*/, uint64_t /*value*/)
    {}
    virtual void
    schemeRegisterSigned(unsigned /*index*/, uint64_t /*word*/)
    {}
    virtual void
    schemeRegisterToggled(unsigned /*index*/, uint64_t /*key*/,
                          const LineData &)
    {}
    virtual void
    schemeBlockWritten(Addr, const LineData &)
    {}
    virtual void
    schemeBlockCopied(Addr, Addr /*from*/)
    {}

    // The plaintext is handed to the LLC. A forwarded one was still on chip.
    virtual void
    lineRead(Addr /*line*/, bool /*forwarded*/)
    {}

    // The device accepted a request.
    virtual void
    deviceAccessed(Addr /*line*/, BlockKind, bool /*write*/)
    {}
};

class Observers
{
  public:
    void
    add(Observer &observer)
    {
        observers.push_back(&observer);
        watched = true;
    }

    bool
    any() const
    {
        return watched;
    }

    template <typename... Declared, typename... Given>
    [[gnu::always_inline]] void
    notify(void (Observer::*event)(Declared...),
           const Given &...arguments) const
    {
        if (__builtin_expect(watched, 0))
            Call<Declared...>::all(*this, event, arguments...);
    }

  private:
    // Out of line, so that a run with no observer pays only for the test.
    template <typename... Declared>
    struct Call
    {
        [[gnu::noinline]] static void
        all(const Observers &list, void (Observer::*event)(Declared...),
            Declared... arguments)
        {
            for (Observer *observer : list.observers)
                (observer->*event)(arguments...);
        }
    };

    std::vector<Observer *> observers;
    bool watched = false;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_OBSERVER_HH
