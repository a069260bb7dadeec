// A page of a file is one memory at whichever address it is mapped, and pages
// that have one address in turn are not. So each page gets a home, which
// stands for it in the records: the address at which it is first used, or if
// that is taken, its place with the top bit set.

#ifndef SECNVM_WORKLOADS_TRACE_PAGE_HOMES_HH
#define SECNVM_WORKLOADS_TRACE_PAGE_HOMES_HH

#include <array>

#include "mem/secure/base/flat_map.hh"
#include "workloads/trace/range_map.hh"
#include "workloads/trace/record.hh"

namespace secnvm::workloads
{

class PageHomes
{
  public:
    // With `in_place`, pages share an address that is taken.
    explicit PageHomes(bool in_place) : inPlace(in_place) {}

    // The addresses now show what lies at `place`, which is page-aligned as
    // they are. Memory that is no file's has its address for a place.
    void show(Addr addr, uint64_t bytes, Addr place);
    // After that: pages there that have lost their address get this one.
    void rename(Addr addr, uint64_t bytes, Batch &out);

    // A page's first byte decides.
    Addr
    placeOf(Addr addr) const
    {
        return addr + shifts.at(addr - addr % PageBytes);
    }

    // Of a place that has been used.
    Addr homeAt(Addr place) const;

    // This uses it. `out` is told if a home has a new address.
    Addr homeOf(Addr addr, Batch &out);

    // Adds the record, at its home.
    void add(Record record, Batch &out);

  private:
    struct Recent
    {
        uint64_t page = ~uint64_t(0);
        uint64_t home = 0;
    };

    // Both are numbers of pages.
    struct Page
    {
        uint64_t home = 0;
        uint64_t lastUsedAt = 0;
    };

    uint64_t settle(uint64_t page, Batch &out);

    const bool inPlace;
    RangeMap<Addr> shifts;
    // By the page of its place.
    FlatMap<Page> pages;
    // The pages of addresses that have been used.
    FlatMap<bool> used;
    std::array<Recent, 256> recent;
};

} // namespace secnvm::workloads

#endif // SECNVM_WORKLOADS_TRACE_PAGE_HOMES_HH
