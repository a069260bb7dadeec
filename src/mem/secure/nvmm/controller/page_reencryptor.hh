// Re-encrypts the other lines of a counter block, which with split counters
// are a page, before the persist that overflows that block is admitted.
//
// A page does not fit the WPQ. So the lines that share a MAC block become
// durable together, one group after the other, and a persistent register says
// which groups are done. A counter block that NVM lacks is written first.

#ifndef SECNVM_NVMM_CONTROLLER_PAGE_REENCRYPTOR_HH
#define SECNVM_NVMM_CONTROLLER_PAGE_REENCRYPTOR_HH

#include <vector>

#include "mem/secure/nvmm/metadata/metadata_store.hh"
#include "mem/secure/nvmm/persist.hh"

namespace secnvm::nvmm
{

class PageReencryptor
{
  public:
    PageReencryptor(Context &context, MetadataStore &metadata,
                    DevicePort &device)
        : context(context), metadata(metadata), device(device),
          linesWritten(context.stats.counter(
              {"controller", "reencryption_writes", "count",
               "Of nvm_writes_data, the lines that overflows re-encrypted",
               Sampled::Warmed}))
    {}

    // The WPQ must hold nothing of the page. `after` is the counter block as
    // the overflow leaves it.
    void start(const Persist &cause, const LineData &after,
               const Callback &done);

  private:
    struct Group
    {
        MetadataBlock *macs = nullptr;
        // Of its lines, its MAC block and the counter.
        unsigned inputsLeft = 0;
        bool ready = false;
    };

    template <typename Action>
    void forEachLine(unsigned group, const Action &action) const;
    void inputArrived(unsigned group);
    void writeNextGroup();
    void groupWritten();

    Context &context;
    MetadataStore &metadata;
    DevicePort &device;
    uint64_t &linesWritten;
    const Persist *cause = nullptr;
    Callback done;
    MetadataBlock *counters = nullptr;
    std::vector<Group> groups;
    unsigned nextGroup = 0;
    unsigned writesLeft = 0;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_CONTROLLER_PAGE_REENCRYPTOR_HH
