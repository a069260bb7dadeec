// How a 64-byte block holds the counters of its lines (`counters`). Timing and
// content both step real blocks through this, so they agree on every overflow.
// A block of zeros is the state of untouched memory.

#ifndef SECNVM_NVMM_ORGANIZATION_COUNTER_FORMAT_HH
#define SECNVM_NVMM_ORGANIZATION_COUNTER_FORMAT_HH

#include <algorithm>
#include <cstring>
#include <tuple>

#include "mem/secure/base/types.hh"
#include "mem/secure/nvmm/organization/part.hh"

namespace secnvm::nvmm
{

constexpr unsigned MinorBits = 7;
constexpr uint8_t LargestMinor = (1 << MinorBits) - 1;

// The value under which one line is encrypted: 64 high bits and 7 low ones.
struct Counter
{
    uint64_t major = 0;
    uint8_t minor = 0;

    // For a format whose counters are plain numbers.
    static Counter
    of(uint64_t value)
    {
        return {value >> MinorBits, uint8_t(value & LargestMinor)};
    }
    uint64_t
    value() const
    {
        return major << MinorBits | minor;
    }

    bool
    operator!=(const Counter &other) const
    {
        return major != other.major || minor != other.minor;
    }
    bool
    operator<(const Counter &other) const
    {
        return std::tie(major, minor) < std::tie(other.major, other.minor);
    }
};

inline uint64_t
wordOf(const LineData &block, unsigned index)
{
    uint64_t word = 0;
    std::memcpy(&word, &block.at(index * sizeof(word)), sizeof(word));
    return word;
}

inline void
setWord(LineData &block, unsigned index, uint64_t word)
{
    std::memcpy(&block.at(index * sizeof(word)), &word, sizeof(word));
}

// In a counter tree, this word of every block is its MAC.
constexpr unsigned NodeMacWord = 7;

class CounterFormat
{
  public:
    static constexpr const char *Parameter = "counters";
    using Part = CounterFormat;
    using Needs = ParamSet;

    CounterFormat(unsigned lines_per_block, bool overflows)
        : linesPerBlock(lines_per_block), overflows(overflows)
    {
        require(linesPerBlock >= 8 && linesPerBlock <= 512 &&
                    (linesPerBlock & (linesPerBlock - 1)) == 0,
                "a counter block covers a power of two of lines, from 8 to "
                "512");
    }
    virtual ~CounterFormat() = default;

    virtual Counter read(const LineData &block, Addr line) const = 0;

    // Changes one line's counter alone, to a value that it has held since the
    // last overflow or would reach before the next. For recovery and faults.
    virtual void write(LineData &block, Addr line, Counter counter) const = 0;

    // Gives the line a higher counter than any that it has had. Returns true
    // for an overflow, which does that to every line that renewed() names.
    virtual bool advance(LineData &block, Addr line) const = 0;

    // What advance() would return. A format may know that without a copy.
    virtual bool
    overflowsNext(const LineData &block, Addr line) const
    {
        LineData copy = block;
        return advance(copy, line);
    }

    // From `first` to before `end`, which are multiples of eight.
    struct Slots
    {
        unsigned first;
        unsigned end;
    };
    // Given the block as the line's overflow has left it.
    virtual Slots
    renewed(const LineData & /*after*/, Addr /*line*/) const
    {
        return {0, linesPerBlock};
    }

    // Whether the block's bytes depend on the order of the writes, even
    // between two overflows. If so, write() cannot make them again.
    virtual bool
    morphs() const
    {
        return false;
    }

    // For `tree=counter`: the format of the blocks so many levels above the
    // counter blocks, with NodeMacWord left free. Null if there is none.
    virtual std::unique_ptr<CounterFormat>
    inTree(unsigned /*height*/) const
    {
        return nullptr;
    }

    // Gives every line a counter whose major is at least this one, which is
    // above all of theirs. For recovery, where an attacker may have made it
    // huge: a format with wide counters must not count up to it like this.
    virtual void
    raise(LineData &block, uint64_t major) const
    {
        for (Addr slot = 0; slot < linesPerBlock; slot++) {
            while (read(block, slot * LineBytes).major < major)
                advance(block, slot * LineBytes);
        }
    }

    uint64_t
    highestMajor(const LineData &block) const
    {
        uint64_t major = 0;
        for (Addr slot = 0; slot < linesPerBlock; slot++)
            major = std::max(major, read(block, slot * LineBytes).major);
        return major;
    }

    // The line's place among those of its block.
    unsigned
    slotOf(Addr line) const
    {
        return line / LineBytes & (linesPerBlock - 1);
    }

    const unsigned linesPerBlock;
    // Whether advance() can return true.
    const bool overflows;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_ORGANIZATION_COUNTER_FORMAT_HH
