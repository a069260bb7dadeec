#include "mem/secure/nvmm/organization/counters/split.hh"

#include "mem/secure/nvmm/organization/counters/packed.hh"

namespace secnvm::nvmm
{

namespace
{

const PartRegistration<SplitCounters> splitCounters("split");

} // anonymous namespace

Counter
SplitCounters::read(const LineData &block, Addr line) const
{
    uint64_t word = 0;
    std::memcpy(&word, &block[minorWordOffset(line)], sizeof(word));
    return {wordOf(block, 0),
            static_cast<uint8_t>(word >> minorShift(line) & LargestMinor)};
}

void
SplitCounters::write(LineData &block, Addr line, Counter counter) const
{
    uint64_t word = 0;
    std::memcpy(&word, &block[minorWordOffset(line)], sizeof(word));
    word ^= ((word >> minorShift(line) ^ counter.minor) & LargestMinor)
            << minorShift(line);
    std::memcpy(&block[minorWordOffset(line)], &word, sizeof(word));
}

bool
SplitCounters::advance(LineData &block, Addr line) const
{
    uint64_t word = 0;
    std::memcpy(&word, &block[minorWordOffset(line)], sizeof(word));
    if ((word >> minorShift(line) & LargestMinor) < LargestMinor) {
        word += uint64_t(1) << minorShift(line);
        std::memcpy(&block[minorWordOffset(line)], &word, sizeof(word));
        return false;
    }
    raise(block, wordOf(block, 0) + 1);
    return true;
}

bool
SplitCounters::overflowsNext(const LineData &block, Addr line) const
{
    return read(block, line).minor == LargestMinor;
}

void
SplitCounters::raise(LineData &block, uint64_t major) const
{
    block = {};
    setWord(block, 0, major);
}

std::unique_ptr<CounterFormat>
SplitCounters::inTree(unsigned) const
{
    return std::make_unique<PackedCounters>(LinesPerPage);
}

} // namespace secnvm::nvmm
