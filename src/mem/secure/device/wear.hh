// Counts the writes to every line, and reports the hottest line of each kind
// and how long it would last. A page's counts are as narrow as its hottest
// line allows, since most lines of a large footprint are written a few times.

#ifndef SECNVM_DEVICE_WEAR_HH
#define SECNVM_DEVICE_WEAR_HH

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "mem/secure/base/memory_device.hh"
#include "mem/secure/base/sparse_array.hh"
#include "mem/secure/base/stats.hh"

namespace secnvm
{

uint64_t &declareDeviceCount(Stats &stats, const char *name, const char *help,
                             std::vector<std::string> part_of);
// For whoever knows which writes reach the cells.
uint64_t &declareCellWrites(Stats &stats);
uint64_t &declareMergedWrites(Stats &stats);

class WearCounter
{
  public:
    // Declares PREFIXwear_KIND and PREFIXlifetime_s. `writes` says in their
    // help what is counted, and `seconds` gives the time measured.
    WearCounter(Stats &stats, const std::string &prefix,
                const std::string &writes, uint64_t endurance,
                std::function<double()> seconds,
                Sampled sampled = Sampled::Absent);
    // For the cells behind a write queue that merges.
    WearCounter(Stats &stats, uint64_t endurance,
                std::function<double()> seconds)
        : WearCounter(stats, "pcm_",
                      "Writes that did not merge in the write queue",
                      endurance, std::move(seconds))
    {}

    void
    add(Addr line, BlockKind kind, uint64_t times = 1)
    {
        Recent &entry =
            recent[(line / LineBytes ^ line >> 18) % recent.size()];
        if (entry.line == line)
            count(entry, kind, times);
        else
            replace(entry, line, kind, times);
    }

  private:
    static_assert(LinesPerPage == 64);

    // Its 64 counts have `width` bits each, and so fill `width` of `words`.
    struct Page
    {
        uint32_t firstWord = 0;
        uint32_t width = 0;
    };

    // A line's count, while that in its page is out of date.
    struct Recent
    {
        Addr line = ~Addr(0);
        uint64_t count = 0;
        Page *page = nullptr;
    };

    static uint64_t
    largest(Page page)
    {
        return ~uint64_t(0) >> (64 - page.width);
    }

    uint64_t
    countOf(Page page, unsigned line) const
    {
        const unsigned bit = line * page.width;
        return words[page.firstWord + bit / 64] >> bit % 64 & largest(page);
    }

    void store(Page page, unsigned line, uint64_t count);
    void
    count(Recent &entry, BlockKind kind, uint64_t times)
    {
        uint64_t &most = *hottest[static_cast<unsigned>(kind)];
        most = std::max(most, entry.count += times);
    }
    // Gives the entry to another line, and then counts that line's writes.
    [[gnu::noinline]] void replace(Recent &entry, Addr line, BlockKind kind,
                                   uint64_t times);
    [[gnu::noinline]] void widen(Page &page);

    std::array<uint64_t *, NumBlockKinds> hottest{};
    SparseArray<Page> pages;
    std::vector<uint64_t> words;
    std::array<Recent, 2048> recent;
};

} // namespace secnvm

#endif // SECNVM_DEVICE_WEAR_HH
