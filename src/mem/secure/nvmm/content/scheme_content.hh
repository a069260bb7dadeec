// What a scheme keeps in its registers and its region. It remembers which
// blocks there are copies, since an untimed write must reach those too.

#ifndef SECNVM_NVMM_CONTENT_SCHEME_CONTENT_HH
#define SECNVM_NVMM_CONTENT_SCHEME_CONTENT_HH

#include <vector>

#include "mem/secure/nvmm/content/metadata_content.hh"

namespace secnvm::nvmm
{

class SchemeContent : public Observer
{
  public:
    SchemeContent(const Context &context, PersistenceDomain &domain,
                  MetadataContent &metadata)
        : organization(context.organization), layout(context.layout),
          domain(domain), metadata(metadata)
    {}

    void
    schemeRegisterSet(unsigned index, uint64_t value) override
    {
        domain.registers.scheme.at(index) = value;
    }
    void
    schemeRegisterSigned(unsigned index, uint64_t word) override
    {
        uint64_t &tag = domain.registers.scheme.at(index);
        tag = domain.cipher.chain(tag, word);
    }
    void
    schemeRegisterToggled(unsigned index, uint64_t key,
                          const LineData &block) override
    {
        domain.registers.scheme.at(index) ^= domain.cipher.digest(key, block);
    }
    void schemeBlockWritten(Addr addr, const LineData &block) override;
    void schemeBlockCopied(Addr addr, Addr from) override;

    // The bytes are taken to have been there all along. So every version of
    // the line in NVM gets them under its own counter, and the tree stays.
    void wroteUntimed(const Store &store) override;

  private:
    // Of a block, and with the counter of a data line.
    struct Copy
    {
        Addr from = 0;
        Counter counter;
    };

    // Applies a store to one encrypted version of its line, and gives the MAC.
    uint64_t patch(Addr place, Counter counter, const Store &store);

    const Organization &organization;
    const MemoryLayout &layout;
    PersistenceDomain &domain;
    MetadataContent &metadata;
    FlatMap<Copy> copies;
    // For each block, where its copies are.
    FlatMap<std::vector<Addr>> copiesOf;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_CONTENT_SCHEME_CONTENT_HH
