#include "workloads/trace/mapped_files.hh"

namespace secnvm::workloads
{

void
MappedFiles::map(Addr addr, uint64_t bytes, Addr place)
{
    ranges.set(addr, bytes, true);
    homes.show(addr, bytes, place);
}

void
MappedFiles::unmap(Addr addr, uint64_t bytes)
{
    ranges.set(addr, bytes, false);
    homes.show(addr, bytes, addr);
}

void
MappedFiles::note(const Record &record)
{
    if (record.op == Op::Flush)
        forget(homes.placeOf(record.addr));
    if (record.op != Op::Store || !ranges.at(record.addr))
        return;
    const Addr last = lineOf(record.addr + (record.size - 1));
    for (Addr line = lineOf(record.addr); line != last + LineBytes;
         line += LineBytes) {
        const Addr place = homes.placeOf(line);
        if (record.flags & Record::NonTemporal)
            forget(place);
        else
            written[pageNumber(place)] |= uint64_t(1) << lineInPage(place);
    }
}

std::optional<Addr>
MappedFiles::takeWritten(Addr first, Addr last)
{
    for (auto page = written.lower_bound(pageNumber(first));
         page != written.end(); ++page) {
        uint64_t lines = page->second;
        if (page->first == pageNumber(first))
            lines &= ~uint64_t(0) << lineInPage(first);
        if (lines == 0)
            continue;
        const Addr line =
            page->first * PageBytes + __builtin_ctzll(lines) * LineBytes;
        if (line > last)
            break;
        forget(line);
        return homes.homeAt(line);
    }
    return std::nullopt;
}

void
MappedFiles::forget(Addr place)
{
    const auto page = written.find(pageNumber(place));
    if (page == written.end())
        return;
    page->second &= ~(uint64_t(1) << lineInPage(place));
    if (page->second == 0)
        written.erase(page);
}

} // namespace secnvm::workloads
