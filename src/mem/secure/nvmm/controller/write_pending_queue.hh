// The persist-gathering WPQ. An entry first gathers its tuple (ciphertext,
// counter and MAC) while it is locked, and a crash would discard it. Once the
// scheme unlocks it, it is released into the persistence domain and drains.
//
// The entries of one page, or of the pages that share a counter block, are
// released in persist order. Each holds the counter and the MAC block as of
// its own persist, so an older one must never overwrite a younger one.

#ifndef SECNVM_NVMM_CONTROLLER_WRITE_PENDING_QUEUE_HH
#define SECNVM_NVMM_CONTROLLER_WRITE_PENDING_QUEUE_HH

#include "mem/secure/nvmm/metadata/metadata_store.hh"
#include "mem/secure/nvmm/persist.hh"

namespace secnvm::nvmm
{

class WritePendingQueue
{
  public:
    class Listener
    {
      public:
        virtual ~Listener() = default;
        virtual void counterReady(Persist &persist) = 0;
        virtual void gathered(Persist &persist) = 0;
        virtual void released(Persist &persist) = 0;
        virtual void drained(Persist &persist) = 0;
    };

    WritePendingQueue(Context &context, MetadataStore &metadata,
                      DevicePort &device, Listener &listener);

    // An entry is reserved before its persist leaves the core.
    bool
    full() const
    {
        return reserved == context.config.wpqEntries;
    }
    void
    reserve()
    {
        reserved++;
    }

    // Entries whose persist has been admitted.
    unsigned
    occupied() const
    {
        return admitted;
    }

    void admit(Persist &persist);
    void gather(Persist &persist);

    // The entry is released now, or as soon as it is gathered and the older
    // entries of its page are released.
    void unlock(Persist &persist);

  private:
    void advanceCounter(Persist &persist);
    void awaitCounter(Persist &persist);
    void awaitMac(Persist &persist);
    void mergeMac(Persist &persist);
    void finishGathering(Persist &persist);
    void tryRelease(Persist &first);
    void drain(Persist &persist);
    void free(Persist &persist);

    Context &context;
    MetadataStore &metadata;
    DevicePort &device;
    Listener &listener;
    // A line needs no work, or else this long once its counter is there.
    const bool plain;
    const Cycles sealLatency;
    unsigned reserved = 0;
    unsigned admitted = 0;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_CONTROLLER_WRITE_PENDING_QUEUE_HH
