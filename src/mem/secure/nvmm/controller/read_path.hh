// Serves the LLC's misses. The data and its metadata are fetched side by side,
// and the plaintext is used while its MAC and its counter are still being
// verified. A read keeps its entry until they are.

#ifndef SECNVM_NVMM_CONTROLLER_READ_PATH_HH
#define SECNVM_NVMM_CONTROLLER_READ_PATH_HH

#include "mem/secure/base/pool.hh"
#include "mem/secure/nvmm/metadata/metadata_store.hh"

namespace secnvm::nvmm
{

class ReadPath
{
  public:
    ReadPath(Context &context, MetadataStore &metadata, DevicePort &device);

    // Returns false if every entry is taken.
    bool read(Addr line, const Callback &done);
    // The lasting effects of that, in no time. Not from inside an event.
    void warm(Addr line);

    bool
    idle() const
    {
        return entries.inUse() == 0;
    }

    // Runs whenever an entry becomes free.
    Callback onRoom;

  private:
    struct Read
    {
        Addr line = 0;
        Callback done;
        Cycles issuedAt;
        Cycles dataAt;
        Cycles counterAt;
        MetadataBlock *counter = nullptr;
        MetadataBlock *macs = nullptr;
        // Of the data and the counter.
        unsigned inputsLeft = 0;
        // Of the data, the MAC block and the counter's verification.
        unsigned checksLeft = 0;
        // Of the delivery and the verification.
        unsigned usesLeft = 0;
    };

    bool isOnChip(Addr line) const;
    void fetch(Read &read);
    void inputArrived(Read &read);
    void passCheck(Read &read);
    void deliver(Read &read, bool was_forwarded);
    void endUse(Read &read);
    void unpin(const Read &read);

    Context &context;
    MetadataStore &metadata;
    DevicePort &device;
    Pool<Read> entries;
    uint64_t &reads;
    uint64_t &forwarded;
    Histogram &latency;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_CONTROLLER_READ_PATH_HH
