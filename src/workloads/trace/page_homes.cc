#include "workloads/trace/page_homes.hh"

namespace secnvm::workloads
{

void
PageHomes::show(Addr addr, uint64_t bytes, Addr place)
{
    shifts.set(addr, bytes, place - addr);
    shifted |= place != addr;
    recent = {};
}

Addr
PageHomes::homeAt(Addr place) const
{
    const uint64_t *home = homes.find(pageNumber(place));
    return home ? *home * PageBytes + place % PageBytes : place;
}

Addr
PageHomes::homeOf(Addr addr, Batch &out)
{
    if (!shifted)
        return addr;
    const uint64_t page = pageNumber(addr);
    Recent &entry = recent[page % recent.size()];
    if (entry.page != page)
        entry = {page, settle(page, out)};
    return entry.home * PageBytes + addr % PageBytes;
}

uint64_t
PageHomes::settle(uint64_t page, Batch &out)
{
    const uint64_t place = pageNumber(placeOf(page * PageBytes));
    const uint64_t *last = shown.find(page);
    if (inPlace || !homes.find(place))
        homes[place] = last && !inPlace ? spare++ : page;
    const uint64_t home = homes[place];
    if (home != (last ? *last : page))
        out.aliases.push_back({page * PageBytes, home * PageBytes});
    return shown[page] = home;
}

void
PageHomes::addAtHome(Record record, Batch &out)
{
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
