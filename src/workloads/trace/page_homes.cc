#include "workloads/trace/page_homes.hh"

#include <utility>

namespace secnvm::workloads
{

void
PageHomes::show(Addr addr, uint64_t bytes, Addr place)
{
    shifts.set(addr, bytes, place - addr);
    recent = {};
}

void
PageHomes::rename(Addr addr, uint64_t bytes, Batch &out)
{
    const uint64_t first = pageNumber(placeOf(addr));
    const uint64_t count = pageNumber(bytes);
    const auto visit = [&](uint64_t place, const Page &known) {
        if (place - first < count &&
            pageNumber(placeOf(known.lastUsedAt * PageBytes)) != place)
            settle(pageNumber(addr) + (place - first), out);
    };
    if (count > pages.size()) {
        pages.forEach(visit);
        return;
    }
    for (uint64_t place = first; place < first + count; place++) {
        if (const Page *known = pages.find(place))
            visit(place, *known);
    }
}

Addr
PageHomes::homeAt(Addr place) const
{
    return pages.find(pageNumber(place))->home * PageBytes + place % PageBytes;
}

Addr
PageHomes::homeOf(Addr addr, Batch &out)
{
    const uint64_t page = pageNumber(addr);
    Recent &entry = recent[page % recent.size()];
    if (entry.page != page)
        entry = {page, settle(page, out)};
    return entry.home * PageBytes + addr % PageBytes;
}

uint64_t
PageHomes::settle(uint64_t page, Batch &out)
{
    constexpr uint64_t Spare = pageNumber(Addr(1) << 63);
    const uint64_t place = pageNumber(placeOf(page * PageBytes));
    const bool taken = std::exchange(used[page], true) && !inPlace;
    if (!pages.find(place)) {
        const uint64_t home = taken ? place | Spare : page;
        pages[place] = {home, home};
    }
    Page &known = pages[place];
    if (std::exchange(known.lastUsedAt, page) != page)
        out.aliases.push_back({page * PageBytes, known.home * PageBytes});
    return known.home;
}

void
PageHomes::add(Record record, Batch &out)
{
    if (!hasAddress(record.op)) {
        out.records.push_back(record);
        return;
    }
    const Addr addr = record.addr;
    const unsigned size = record.size;
    const unsigned room = PageBytes - addr % PageBytes;
    record.addr = homeOf(addr, out);
    const Addr rest = size > room ? homeOf(addr + room, out) : 0;
    const bool apart = size > room && rest != record.addr + room;
    record.size = apart ? room : size;
    out.records.push_back(record);
    // The rest of a load is left out, since dependences count the loads.
    if (!apart || record.op != Op::Store)
        return;
    record.addr = rest;
    record.size = size - room;
    record.instructions = 0;
    record.value += room;
    record.flags &= ~Record::Timed;
    out.records.push_back(record);
}

} // namespace secnvm::workloads
