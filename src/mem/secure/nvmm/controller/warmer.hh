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
    // Those of one line's tuple. Most persists find their line here already.
    struct Writes
    {
        Addr line = 0;
        uint64_t data = 0;
        uint64_t counter = 0;
        uint64_t mac = 0;
    };

    void send(Writes &writes);
    void updateTree(const WarmPersist &persist);
    void change(MetadataBlock &block, bool written);

    Context &context;
    MetadataStore &metadata;
    DevicePort &device;
    PageReencryptor &reencryptor;
    std::array<Writes, 512> unsent;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_CONTROLLER_WARMER_HH
