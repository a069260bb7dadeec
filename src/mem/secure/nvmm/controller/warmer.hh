// Gives a persist its lasting effects in no time: on the metadata caches, on a
// page that overflows, and on the device's wear. Misses and evictions take the
// same paths as ever, so a scheme's hooks see them; their events run at once.

#ifndef SECNVM_NVMM_CONTROLLER_WARMER_HH
#define SECNVM_NVMM_CONTROLLER_WARMER_HH

#include <array>

#include "mem/secure/nvmm/controller/page_reencryptor.hh"
#include "mem/secure/nvmm/scheme.hh"

namespace secnvm::nvmm
{

class Warmer
{
  public:
    Warmer(Context &context, MetadataStore &metadata, DevicePort &device,
           PageReencryptor &reencryptor)
        : context(context), metadata(metadata), device(device),
          reencryptor(reencryptor)
    {}

    // Neither may run inside an event. As in a timed run, the page is
    // re-encrypted before the scheme hears of the persist.
    void reencrypt(const WarmPersist &persist);
    void write(const WarmPersist &persist);
    // Tells the device of the writes that write() has only counted.
    void sendWrites();

  private:
    // One block of a line's tuple, and its writes that are only counted yet.
    struct Block
    {
        BlockHint hint;
        uint64_t writes = 0;
    };

    // Most persists find their line's here already.
    struct Tuple
    {
        Addr line = 0;
        uint64_t persists = 0;
        Block counter;
        Block macs;
    };

    void announce(const Tuple &tuple);
    void send(Tuple &tuple);
    MetadataBlock &acquire(Block &block, BlockKind kind, Addr line);
    void updateTree(MetadataBlock &counters, const WarmPersist &persist);
    void change(MetadataBlock &block, bool written);

    Context &context;
    MetadataStore &metadata;
    DevicePort &device;
    PageReencryptor &reencryptor;
    std::array<Tuple, 512> tuples;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_CONTROLLER_WARMER_HH
