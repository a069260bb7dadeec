// Gives a persist its lasting effects in no time: on the metadata caches, on a
// page that overflows, and on the device's wear. Misses and evictions take the
// same paths as ever, so a scheme's hooks see them; their events run at once.

#ifndef SECNVM_NVMM_CONTROLLER_WARMER_HH
#define SECNVM_NVMM_CONTROLLER_WARMER_HH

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

  private:
    void updateTree(const WarmPersist &persist);
    void change(MetadataBlock &block, bool write);

    Context &context;
    MetadataStore &metadata;
    DevicePort &device;
    PageReencryptor &reencryptor;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_CONTROLLER_WARMER_HH
