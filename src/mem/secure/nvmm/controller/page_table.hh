// What the timing model remembers about each page that has been written. An
// untouched page has no entry, so memory use follows the footprint. Each
// scheme of a run has its own table, so every byte of an entry counts.

#ifndef SECNVM_NVMM_CONTROLLER_PAGE_TABLE_HH
#define SECNVM_NVMM_CONTROLLER_PAGE_TABLE_HH

#include <array>
#include <deque>
#include <memory>

#include "mem/secure/base/pool.hh"
#include "mem/secure/base/sparse_array.hh"
#include "mem/secure/base/types.hh"
#include "mem/secure/nvmm/config.hh"
#include "mem/secure/nvmm/organization/counter_format.hh"

namespace secnvm::nvmm
{

struct Persist;

// A bit for each line of a page.
using LineMask = uint64_t;

constexpr LineMask
lineBit(Addr addr)
{
    return LineMask(1) << lineInPage(addr);
}

// A mask for each core. Most pages only ever meet the first.
class CoreMasks
{
  public:
    LineMask
    operator[](unsigned core) const
    {
        if (core == 0)
            return first;
        return others ? (*others)[core - 1] : 0;
    }

    LineMask &
    operator[](unsigned core)
    {
        if (core == 0)
            return first;
        if (!others)
            others = std::make_unique<Others>();
        return (*others)[core - 1];
    }

  private:
    using Others = std::array<LineMask, MaxCores - 1>;

    LineMask first = 0;
    std::unique_ptr<Others> others;
};

// The persists of a page that the device has not yet taken.
struct QueuedPersists
{
    std::array<uint16_t, LinesPerPage> ofLine{};
    unsigned total = 0;
    // The last of them that the WPQ still locks.
    Persist *youngestLocked = nullptr;
};

// A page's counters, as of the last admitted persist.
struct PageCounters
{
    // Both are null if there are no counters.
    const CounterFormat *format = nullptr;
    // Pages that share a counter block point at the same.
    LineData *blocks = nullptr;
    Addr page = 0;

    LineData &
    blockOf(Addr line) const
    {
        const unsigned shift = __builtin_ctz(format->linesPerBlock);
        return blocks[lineInPage(line) >> shift];
    }

    Counter
    of(Addr line) const
    {
        return format ? format->read(blockOf(line), line) : Counter();
    }

    // The minor counter of the page's line of this number.
    uint8_t
    operator[](size_t index) const
    {
        return of(page + index * LineBytes).minor;
    }
};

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
    CoreMasks open;

    // Null while there are none.
    QueuedPersists *queued = nullptr;

    // minors[lineInPage(line)] is counter(line).minor.
    PageCounters minors;

    bool
    isQueued(Addr line) const
    {
        return queued && queued->ofLine[lineInPage(line)] > 0;
    }

    LineData &
    counterBlock(Addr line) const
    {
        return minors.blockOf(line);
    }

    Counter
    counter(Addr line) const
    {
        return minors.of(line);
    }

    bool
    overflowsNext(Addr line) const
    {
        return minors.format && minors.format->overflows &&
               minors.format->overflowsNext(counterBlock(line), line);
    }

    // Returns true for an overflow.
    bool
    advanceCounter(Addr line)
    {
        return minors.format &&
               minors.format->advance(counterBlock(line), line);
    }
};

// An entry never moves or goes away.
class PageTable
{
  public:
    explicit PageTable(const CounterFormat *format)
        : format(format),
          blocksPerPage(format ? (LinesPerPage - 1) / format->linesPerBlock + 1
                               : 0)
    {}

    [[gnu::always_inline]] PageState &
    operator[](Addr addr)
    {
        Recent &entry = recent[pageNumber(addr) % recent.size()];
        if (__builtin_expect(entry.number != pageNumber(addr), 0))
            entry = {pageNumber(addr), &findOrAdd(addr)};
        return *entry.page;
    }

    // Null unless operator[] has given it lately.
    PageState *
    findRecent(Addr addr)
    {
        const Recent &entry = recent[pageNumber(addr) % recent.size()];
        return entry.number == pageNumber(addr) ? entry.page : nullptr;
    }

    PageState *
    find(Addr addr)
    {
        return index.get(pageNumber(addr));
    }

    // A persist of the line is captured.
    void
    enqueue(PageState &page, Addr line)
    {
        if (!page.queued)
            page.queued = &queues.take();
        page.queued->ofLine[lineInPage(line)]++;
        page.queued->total++;
    }

    // The device has taken it.
    void
    dequeue(PageState &page, Addr line)
    {
        page.queued->ofLine[lineInPage(line)]--;
        if (--page.queued->total == 0) {
            queues.give(*page.queued);
            page.queued = nullptr;
        }
    }

    // The last persist that the WPQ still locks, of the pages that share this
    // one's counter block. The page must have a persist queued.
    Persist *&
    youngestLocked(const PageState &page)
    {
        if (!format || format->linesPerBlock <= LinesPerPage)
            return page.queued->youngestLocked;
        return lockedInBlock[page.minors.page / LineBytes /
                             format->linesPerBlock];
    }

    // The same for any line, or null.
    const Persist *
    youngestLockedNear(Addr line)
    {
        const PageState *page = find(line);
        return page && (page->queued || format->linesPerBlock > LinesPerPage)
                   ? youngestLocked(*page)
                   : nullptr;
    }

    // Calls visit(address, state) for each page.
    template <typename Visit>
    void
    forEach(const Visit &visit)
    {
        for (PageState &page : pages)
            visit(page.minors.page, page);
    }

    // Calls visit(first line, block) for each of their counter blocks.
    template <typename Visit>
    void
    forEachCounterBlock(const Visit &visit) const
    {
        for (const PageState &page : pages) {
            if (!format || format->slotOf(page.minors.page) != 0)
                continue;
            for (Addr i = 0; i < blocksPerPage; i++) {
                visit(page.minors.page + i * format->linesPerBlock * LineBytes,
                      page.minors.blocks[i]);
            }
        }
    }

  private:
    struct Recent
    {
        uint64_t number = ~uint64_t(0);
        PageState *page = nullptr;
    };

    // A multiple of any blocksPerPage.
    static constexpr unsigned SlabBlocks = LinesPerPage;

    [[gnu::noinline]] PageState &
    findOrAdd(Addr addr)
    {
        if (PageState *found = find(addr))
            return *found;
        PageState &page = pages.emplace_back();
        index[pageNumber(addr)] = &page;
        const Addr base = pageNumber(addr) * PageBytes;
        page.minors = {format, nullptr, base};
        if (!format)
            return page;
        const Addr first = base - format->slotOf(base) * LineBytes;
        page.minors.blocks =
            first == base ? newBlocks() : (*this)[first].minors.blocks;
        return page;
    }

    LineData *
    newBlocks()
    {
        const size_t at = blocksUsed % SlabBlocks;
        if (at == 0)
            slabs.emplace_back();
        blocksUsed += blocksPerPage;
        return &slabs.back()[at];
    }

    const CounterFormat *format;
    const unsigned blocksPerPage;
    SparseArray<PageState *> index;
    std::array<Recent, 2048> recent;
    std::deque<PageState> pages;
    std::deque<std::array<LineData, SlabBlocks>> slabs;
    size_t blocksUsed = 0;
    Pool<QueuedPersists> queues;
    SparseArray<Persist *> lockedInBlock;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_CONTROLLER_PAGE_TABLE_HH
