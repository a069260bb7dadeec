// Osiris (Ye, Hughes and Awad, MICRO 2018). A counter block persists only with
// every `osiris_n`th write of a line, so NVM's counter is less than that far
// behind. Recovery tries the values between. The paper tells the right one by
// the line's ECC; here its MAC, which persists with it, does that.

#ifndef SECNVM_NVMM_SCHEMES_OSIRIS_HH
#define SECNVM_NVMM_SCHEMES_OSIRIS_HH

#include "mem/secure/nvmm/crash/crash_image.hh"
#include "mem/secure/nvmm/schemes/pipeline.hh"

namespace secnvm::nvmm
{

class StopLossCounters : public OrderedUpdates
{
  public:
    static ParamSpecs paramSpecs();

    explicit StopLossCounters(const SchemeParts &parts);

    void admitted(Persist &persist) override;
    bool warm(WarmPersist &persist) override;

    // Nothing says which counters are behind, so it reads all memory.
    static void
    recover(CrashImage &image)
    {
        repairCounters(image, 0, image.layout.capacity);
    }

  protected:
    void commitOldest(Persist &persist) override;

    // Of the lines in [first, end), which are those of whole counter blocks.
    static void repairCounters(CrashImage &image, Addr first, Addr end);

    MetadataStore &metadata;

  private:
    bool isDue(const PageState &page, Addr line) const;

    const uint64_t interval;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_SCHEMES_OSIRIS_HH
