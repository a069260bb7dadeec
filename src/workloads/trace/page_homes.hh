// A page of a file is one memory at whichever address it is mapped, and pages
// that have one address in turn are not. So each page gets a home, which
// stands for it in the records: the address at which it is first used, or an
// unused one if that is taken.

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
    // With `in_place`, a page's home is always its latest address.
    explicit PageHomes(bool in_place) : inPlace(in_place) {}

    // The addresses now show what lies at `place`, which is page-aligned as
    // they are. Memory that is no file's has its address for a place.
    void show(Addr addr, uint64_t bytes, Addr place);

    Addr
    placeOf(Addr addr) const
    {
        return addr + shifts.at(addr);
    }

    // Of a place that has been used.
    Addr homeAt(Addr place) const;

    // This uses it. `out` is told if a home has a new address.
    Addr homeOf(Addr addr, Batch &out);

    // Adds the record, at its home.
    void
    add(const Record &record, Batch &out)
    {
        if (shifted && hasAddress(record.op))
            addAtHome(record, out);
        else
            out.records.push_back(record);
    }

  private:
    struct Recent
    {
        uint64_t page = ~uint64_t(0);
        uint64_t home = 0;
    };

    void addAtHome(Record record, Batch &out);
    uint64_t settle(uint64_t page, Batch &out);

    const bool inPlace;
    RangeMap<Addr> shifts;
    bool shifted = false;
    // These hold numbers of pages: the home of each place, and the home that
    // each address has last stood for.
    FlatMap<uint64_t> homes;
    FlatMap<uint64_t> shown;
    // No program has such an address.
    uint64_t spare = pageNumber(Addr(1) << 63);
    std::array<Recent, 256> recent;
};

} // namespace secnvm::workloads

#endif // SECNVM_WORKLOADS_TRACE_PAGE_HOMES_HH
