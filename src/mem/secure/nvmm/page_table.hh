// What the timing model remembers about each page that has been written. An
// untouched page has no entry, so memory use follows the footprint.

#ifndef SECNVM_NVMM_PAGE_TABLE_HH
#define SECNVM_NVMM_PAGE_TABLE_HH

#include <array>
#include <deque>

#include "mem/secure/base/flat_map.hh"
#include "mem/secure/base/types.hh"
#include "mem/secure/nvmm/config.hh"

namespace secnvm::nvmm
{

struct Persist;

// Minor counters have seven bits, so the 128th write of a line overflows.
constexpr uint8_t LargestMinor = 127;

// A bit for each line of a page.
using LineMask = uint64_t;

constexpr LineMask
lineBit(Addr addr)
{
    return LineMask(1) << lineInPage(addr);
}

struct PageState
{
    // Lines whose writes the front end has seen. A write-back of any other
    // line must carry something new.
    LineMask known = 0;
    // Lines with a store that no persist has captured yet.
    LineMask dirty = 0;
    // Lines whose next write-back is only the echo of a flush.
    LineMask flushed = 0;
    // Captured lines that still wait for a WPQ entry.
    LineMask unsent = 0;
    // The lines of each core's open epoch.
    std::array<LineMask, MaxCores> open{};

    // The last of the page's persists that the WPQ still locks.
    Persist *youngestLocked = nullptr;

    // The minor counters, as of the last admitted persist.
    std::array<uint8_t, LinesPerPage> minors{};
    // Persists of each line that the device has not yet taken.
    std::array<uint16_t, LinesPerPage> queued{};

    bool
    overflowsNext(Addr line) const
    {
        return minors[lineInPage(line)] == LargestMinor;
    }

    // An overflow steps the major counter and clears every minor.
    void
    advanceCounter(Addr line)
    {
        if (overflowsNext(line))
            minors.fill(0);
        else
            minors[lineInPage(line)]++;
    }
};

// An entry never moves or goes away.
class PageTable
{
  public:
    PageState &
    operator[](Addr addr)
    {
        PageState *&entry = index[pageNumber(addr)];
        if (!entry)
            entry = &pages.emplace_back();
        return *entry;
    }

    PageState *
    find(Addr addr)
    {
        PageState **entry = index.find(pageNumber(addr));
        return entry ? *entry : nullptr;
    }

    // Calls visit(address, state) for each page.
    template <typename Visit>
    void
    forEach(const Visit &visit)
    {
        index.forEach([&](uint64_t number, PageState *page) {
            visit(number * PageBytes, *page);
        });
    }

  private:
    FlatMap<PageState *> index;
    std::deque<PageState> pages;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_PAGE_TABLE_HH
