// Split counters: a page's block is a 64-bit major counter followed by 64
// minors of seven bits, little-endian. The 128th write of a line overflows its
// minor, which steps the major and clears every minor.

#ifndef SECNVM_NVMM_ORGANIZATION_COUNTERS_SPLIT_HH
#define SECNVM_NVMM_ORGANIZATION_COUNTERS_SPLIT_HH

#include "mem/secure/nvmm/organization/counter_format.hh"

namespace secnvm::nvmm
{

// Eight minors fill seven bytes, which end the word that this finds.
inline unsigned
minorWordOffset(Addr line)
{
    return 7 + lineInPage(line) / 8 * 7;
}

inline unsigned
minorShift(Addr line)
{
    return 8 + lineInPage(line) % 8 * MinorBits;
}

class SplitCounters final : public CounterFormat
{
  public:
    SplitCounters() : CounterFormat(LinesPerPage, true) {}

    Counter read(const LineData &block, Addr line) const override;
    void write(LineData &block, Addr line, Counter counter) const override;
    bool advance(LineData &block, Addr line) const override;
    bool overflowsNext(const LineData &block, Addr line) const override;
    void raise(LineData &block, uint64_t major) const override;
    // Each minor gives up a bit.
    std::unique_ptr<CounterFormat> inTree(unsigned height) const override;
};

// Short forms, for a scheme that works only with this format.

inline Counter
counterOf(const LineData &block, Addr line)
{
    return SplitCounters().read(block, line);
}

inline void
setMinor(LineData &block, Addr line, uint8_t minor)
{
    SplitCounters().write(block, line, {0, minor});
}

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_ORGANIZATION_COUNTERS_SPLIT_HH
