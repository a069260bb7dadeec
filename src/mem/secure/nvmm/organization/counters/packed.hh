// Counters in the first 56 bytes of a block, which leaves a word for a counter
// tree's MAC. Minors of one width follow a 64-bit major, and one that is full
// steps the major and clears them all. Eight of 56 bits need no major.

#ifndef SECNVM_NVMM_ORGANIZATION_COUNTERS_PACKED_HH
#define SECNVM_NVMM_ORGANIZATION_COUNTERS_PACKED_HH

#include "mem/secure/nvmm/organization/counter_format.hh"

namespace secnvm::nvmm
{

// So many bits of a block, from its bit `at` on. With those before them in
// their first byte, they fit a word.
struct BitField
{
    unsigned at;
    unsigned bits;

    uint64_t
    largest() const
    {
        return (uint64_t(1) << bits) - 1;
    }

    uint64_t
    of(const LineData &block) const
    {
        uint64_t word = 0;
        std::memcpy(&word, &block[at / 8], sizeof(word));
        return word >> at % 8 & largest();
    }

    void
    set(LineData &block, uint64_t value) const
    {
        uint64_t word = 0;
        std::memcpy(&word, &block[at / 8], sizeof(word));
        word ^= ((word >> at % 8 ^ value) & largest()) << at % 8;
        std::memcpy(&block[at / 8], &word, sizeof(word));
    }
};

class PackedCounters : public CounterFormat
{
  public:
    explicit PackedCounters(unsigned lines)
        : CounterFormat(lines, lines > 8), majorBits(overflows ? 64 : 0),
          minorBits((NodeMacWord * 64 - majorBits) / lines)
    {}

    Counter
    read(const LineData &block, Addr line) const override
    {
        return Counter::of((overflows ? wordOf(block, 0) << minorBits : 0) |
                           minorOf(line).of(block));
    }

    void
    write(LineData &block, Addr line, Counter counter) const override
    {
        minorOf(line).set(block, counter.value());
    }

    bool
    advance(LineData &block, Addr line) const override
    {
        const BitField minor = minorOf(line);
        if (minor.of(block) < minor.largest() || !overflows) {
            minor.set(block, minor.of(block) + 1);
            return false;
        }
        restart(block, wordOf(block, 0) + 1);
        return true;
    }

    void
    raise(LineData &block, uint64_t major) const override
    {
        const uint64_t least = Counter{major, 0}.value();
        if (overflows) {
            restart(block, (least + minorOf(0).largest()) >> minorBits);
            return;
        }
        for (Addr slot = 0; slot < linesPerBlock; slot++)
            minorOf(slot * LineBytes).set(block, least);
    }

  private:
    BitField
    minorOf(Addr line) const
    {
        return {majorBits + slotOf(line) * minorBits, minorBits};
    }

    static void
    restart(LineData &block, uint64_t major)
    {
        block = {};
        setWord(block, 0, major);
    }

    const unsigned majorBits;
    const unsigned minorBits;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_ORGANIZATION_COUNTERS_PACKED_HH
