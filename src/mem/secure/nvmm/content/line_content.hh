// The bytes of data lines: plaintext in the CPU's caches and in the WPQ, and
// ciphertext in NVM. Every read is verified.

#ifndef SECNVM_NVMM_CONTENT_LINE_CONTENT_HH
#define SECNVM_NVMM_CONTENT_LINE_CONTENT_HH

#include <unordered_map>

#include "mem/secure/nvmm/content/metadata_content.hh"

namespace secnvm::nvmm
{

class LineContent : public Observer
{
  public:
    LineContent(const Context &context, PersistenceDomain &domain,
                MetadataContent &metadata)
        : context(context), layout(context.layout),
          counters(context.organization.counters.get()), domain(domain),
          metadata(metadata)
    {}

    // The plaintext of the latest read.
    const LineData &
    delivered() const
    {
        return lastRead;
    }

    // As the program sees it.
    LineData
    plaintext(Addr line)
    {
        const LineData *text = cached.find(line);
        return text ? *text : decrypt(line);
    }

    void stored(unsigned core, const Store &store, bool persistent) override;
    void wroteUntimed(const Store &store) override;
    void wroteBack(Addr line, const uint8_t *data) override;
    void lineRead(Addr line, bool forwarded) override;

    void captured(const Persist &persist) override;
    void counterAdvanced(const Persist &persist) override;
    void released(const Persist &persist) override;

    void reencryptionStarted(const Persist &persist) override;
    void groupReencrypted(const Persist &persist, unsigned group) override;

  private:
    struct Tuple
    {
        Addr line = 0;
        LineData plaintext{};
        LineData counters{};
    };

    LineData &cachedLine(Addr line);
    LineData decrypt(Addr line);
    // Under the line's counter in that block. Gives the MAC.
    uint64_t encrypt(Addr line, const LineData &plaintext,
                     const LineData &block);

    const Context &context;
    const MemoryLayout &layout;
    const CounterFormat *counters;
    PersistenceDomain &domain;
    MetadataContent &metadata;

    // What the CPU's caches hold of every line that has been stored to.
    FlatMap<LineData> cached;
    // Until their release.
    std::unordered_map<uint64_t, Tuple> tuples;
    LineData lastRead{};
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_CONTENT_LINE_CONTENT_HH
