// The bytes of a split-counter block and of a MAC block. A counter block is a
// 64-bit major counter followed by 64 minors of seven bits, little-endian.

#ifndef SECNVM_NVMM_CONTENT_COUNTER_BLOCK_HH
#define SECNVM_NVMM_CONTENT_COUNTER_BLOCK_HH

#include <cstring>

#include "mem/secure/nvmm/memory_layout.hh"
#include "mem/secure/nvmm/page_table.hh"

namespace secnvm::nvmm
{

// The value under which one line is encrypted.
struct Counter
{
    uint64_t major = 0;
    uint8_t minor = 0;

    bool
    operator!=(const Counter &other) const
    {
        return major != other.major || minor != other.minor;
    }
};

inline uint64_t
wordOf(const LineData &block, unsigned index)
{
    uint64_t word = 0;
    std::memcpy(&word, &block[index * sizeof(word)], sizeof(word));
    return word;
}

inline void
setWord(LineData &block, unsigned index, uint64_t word)
{
    std::memcpy(&block[index * sizeof(word)], &word, sizeof(word));
}

inline unsigned
macSlot(Addr line)
{
    return lineInPage(line) % MacsPerBlock;
}

// Eight minors fill seven bytes, which end the word that this finds.
inline unsigned
minorWordOffset(Addr line)
{
    return 7 + lineInPage(line) / 8 * 7;
}
inline unsigned
minorShift(Addr line)
{
    return 8 + lineInPage(line) % 8 * 7;
}

inline Counter
counterOf(const LineData &block, Addr line)
{
    uint64_t word = 0;
    std::memcpy(&word, &block[minorWordOffset(line)], sizeof(word));
    return {wordOf(block, 0),
            static_cast<uint8_t>(word >> minorShift(line) & LargestMinor)};
}

inline void
setMinor(LineData &block, Addr line, uint8_t minor)
{
    uint64_t word = 0;
    std::memcpy(&word, &block[minorWordOffset(line)], sizeof(word));
    word ^= ((word >> minorShift(line) ^ minor) & LargestMinor)
            << minorShift(line);
    std::memcpy(&block[minorWordOffset(line)], &word, sizeof(word));
}

// The persistent register that tells how far a page's re-encryption has come.
// It applies only while the page still has the major counter that it names, so
// it expires by itself when the overflowing persist becomes durable.
struct ReencryptionProgress
{
    // The line whose persist overflows. It keeps its old counter until then.
    Addr cause = 0;
    uint64_t oldMajor = 0;
    unsigned groupsDone = 0;

    Counter
    counterFor(const LineData &block, Addr line) const
    {
        const Counter stored = counterOf(block, line);
        const bool done = pageNumber(line) == pageNumber(cause) &&
                          line != cause && stored.major == oldMajor &&
                          lineInPage(line) / MacsPerBlock < groupsDone;
        return done ? Counter{oldMajor + 1, 0} : stored;
    }
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_CONTENT_COUNTER_BLOCK_HH
