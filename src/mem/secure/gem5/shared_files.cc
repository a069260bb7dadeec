#include "mem/secure/gem5/shared_files.hh"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "base/chunk_generator.hh"
#include "base/logging.hh"
#include "mem/page_table.hh"
#include "mem/se_translating_port_proxy.hh"
#include "mem/secure/base/types.hh"
#include "sim/process.hh"

namespace gem5
{
namespace
{

using Span = SharedFiles::Span;
using PageData = std::array<uint8_t, secnvm::PageBytes>;

// Both ends are the same if there is none.
Span
overlap(Span a, Span b)
{
    const uint64_t first = std::max(a.first, b.first);
    return {first, std::max(first, std::min(a.second, b.second))};
}

bool
isEmpty(Span span)
{
    return span.first == span.second;
}

ChunkGenerator
pagesOf(Span span)
{
    return {span.first, span.second - span.first, secnvm::PageBytes};
}

} // anonymous namespace

SharedFiles::File::File(int theirs)
    : fd(dup(theirs)), id(idOf(theirs)),
      writable((fcntl(theirs, F_GETFL) & O_ACCMODE) == O_RDWR)
{
    fatal_if(fd < 0, "cannot keep a mapped file open: %s",
             std::strerror(errno));
}

SharedFiles::File::~File()
{
    close(fd);
}

SharedFiles::FileId
SharedFiles::idOf(int fd)
{
    struct stat status = {};
    fstat(fd, &status);
    return {status.st_dev, status.st_ino};
}

Span
SharedFiles::Mapping::placesOf(Span addresses) const
{
    const Span shown = overlap(addresses, pages);
    return {shown.first - pages.first + offset,
            shown.second - pages.first + offset};
}

Span
SharedFiles::Mapping::addressesOf(Span places) const
{
    const Span shown = overlap(places, placesOf(pages));
    return {shown.first - offset + pages.first,
            shown.second - offset + pages.first};
}

void
SharedFiles::map(ThreadContext &tc, Span pages, int fd, uint64_t offset)
{
    add(tc, {pages, offset, std::make_shared<File>(fd)});
}

void
SharedFiles::add(ThreadContext &tc, const Mapping &mapping)
{
    Process &process = *tc.getProcessPtr();
    for (const Mapping &other : mappings) {
        if (other.file->id != mapping.file->id)
            continue;
        const Span both = mapping.addressesOf(other.placesOf(other.pages));
        Addr twin = other.addressesOf(mapping.placesOf(both)).first;
        for (Addr page = both.first; page < both.second;
             page += secnvm::PageBytes, twin += secnvm::PageBytes) {
            if (!process.pTable->lookup(twin))
                process.fixupFault(twin);
            process.pTable->map(page, process.pTable->lookup(twin)->paddr,
                                secnvm::PageBytes,
                                EmulationPageTable::Clobber);
        }
    }
    dirty.erase(dirty.lower_bound(mapping.pages.first),
                dirty.lower_bound(mapping.pages.second));
    mappings.push_back(mapping);
}

void
SharedFiles::unmap(ThreadContext &tc, Span pages)
{
    writeBack(tc, pages);
    std::vector<Mapping> gone;
    for (const Mapping &mapping : std::exchange(mappings, {})) {
        const auto part = [&](std::vector<Mapping> &to, Span span) {
            span = overlap(span, mapping.pages);
            if (!isEmpty(span))
                to.push_back(
                    {span, mapping.placesOf(span).first, mapping.file});
        };
        part(mappings, {0, pages.first});
        part(gone, pages);
        part(mappings, {pages.second, MaxAddr});
    }

    // gem5 must not free a page that another mapping shows, nor one twice.
    EmulationPageTable &table = *tc.getProcessPtr()->pTable;
    std::vector<Mapping> keepers = mappings;
    for (const Mapping &mapping : gone) {
        for (const Mapping &other : keepers) {
            if (other.file->id != mapping.file->id)
                continue;
            const Span both = mapping.addressesOf(other.placesOf(other.pages));
            for (Addr page = both.first; page < both.second;
                 page += secnvm::PageBytes) {
                if (table.lookup(page))
                    table.unmap(page, secnvm::PageBytes);
            }
        }
        keepers.push_back(mapping);
    }
}

void
SharedFiles::remap(ThreadContext &tc, Span pages,
                   const std::function<std::optional<Span>()> &run)
{
    const auto found = std::find_if(
        mappings.begin(), mappings.end(), [&](const Mapping &each) {
            return !isEmpty(overlap(each.pages, pages));
        });
    if (found == mappings.end()) {
        run();
        return;
    }
    Mapping moved{pages, found->placesOf(pages).first, found->file};
    unmap(tc, pages);
    moved.pages = run().value_or(pages);
    // The lines that move stay dirty, under their new addresses.
    const Addr kept = std::min(pages.second - pages.first,
                               moved.pages.second - moved.pages.first);
    const Lines lines = takeDirty({pages.first, pages.first + kept});
    add(tc, moved);
    for (const Line &line : lines)
        stored({line.vaddr - pages.first + moved.pages.first, line.paddr});
    // What gem5 adds to a mapping is anonymous memory.
    copyIn(tc, moved,
           {moved.pages.first + pages.second - pages.first, MaxAddr});
}

void
SharedFiles::copyOut(ThreadContext &tc, const Mapping &mapping, Span within)
{
    if (!mapping.file->writable)
        return;
    const int fd = mapping.file->fd;
    PageData ours, theirs;
    for (ChunkGenerator page = pagesOf(overlap(within, mapping.pages));
         !page.done(); page.next()) {
        if (!tc.getProcessPtr()->pTable->lookup(page.addr()))
            continue;
        // What lies past the file's end is lost, as in Linux.
        const auto place =
            off_t(mapping.placesOf({page.addr(), MaxAddr}).first);
        const ssize_t size = pread(fd, theirs.data(), page.size(), place);
        if (size <= 0)
            break;
        SETranslatingPortProxy(&tc).readBlob(page.addr(), ours.data(), size);
        fatal_if(std::memcmp(ours.data(), theirs.data(), size) != 0 &&
                     pwrite(fd, ours.data(), size, place) != size,
                 "cannot write a shared mapping back to its file: %s",
                 std::strerror(errno));
    }
}

void
SharedFiles::copyIn(ThreadContext &tc, const Mapping &mapping, Span within)
{
    PageData bytes;
    for (ChunkGenerator page = pagesOf(overlap(within, mapping.pages));
         !page.done(); page.next()) {
        const auto place =
            off_t(mapping.placesOf({page.addr(), MaxAddr}).first);
        const ssize_t size =
            pread(mapping.file->fd, bytes.data(), page.size(), place);
        if (size <= 0)
            break;
        SETranslatingPortProxy(&tc).writeBlob(page.addr(), bytes.data(), size);
    }
}

void
SharedFiles::writeBack(ThreadContext &tc, Span addresses) const
{
    for (const Mapping &mapping : mappings)
        copyOut(tc, mapping, addresses);
}

void
SharedFiles::writeBack(ThreadContext &tc, int fd, Span places) const
{
    for (const Mapping &mapping : mappings) {
        if (mapping.file->id == idOf(fd))
            copyOut(tc, mapping, mapping.addressesOf(places));
    }
}

void
SharedFiles::reload(ThreadContext &tc, int fd, Span places) const
{
    for (const Mapping &mapping : mappings) {
        if (mapping.file->id == idOf(fd))
            copyIn(tc, mapping, mapping.addressesOf(places));
    }
}

bool
SharedFiles::writable(Span addresses, std::optional<int> fd) const
{
    const FileId id = fd ? idOf(*fd) : FileId();
    return std::any_of(
        mappings.begin(), mappings.end(), [&](const Mapping &each) {
            return each.file->writable && (!fd || each.file->id == id) &&
                   !isEmpty(overlap(each.pages, addresses));
        });
}

void
SharedFiles::stored(Line line)
{
    for (const Mapping &mapping : mappings) {
        if (mapping.pages.first <= line.vaddr &&
            line.vaddr < mapping.pages.second)
            dirty[line.vaddr] = {line.paddr, mapping.file->id};
    }
}

void
SharedFiles::flushed(Addr vaddr)
{
    dirty.erase(secnvm::lineOf(vaddr));
}

SharedFiles::Lines
SharedFiles::takeSynced(Span addresses, std::optional<int> fd)
{
    Lines lines = takeDirty(addresses, fd);
    for (const Mapping &mapping : mappings) {
        for (const Mapping &other : mappings) {
            if (other.file->id != mapping.file->id)
                continue;
            const Lines more =
                takeDirty(other.addressesOf(mapping.placesOf(addresses)), fd);
            lines.insert(lines.end(), more.begin(), more.end());
        }
    }
    return lines;
}

SharedFiles::Lines
SharedFiles::takeDirty(Span addresses, std::optional<int> fd)
{
    const FileId id = fd ? idOf(*fd) : FileId();
    Lines lines;
    for (auto at = dirty.lower_bound(addresses.first);
         at != dirty.end() && at->first < addresses.second;) {
        if (fd && at->second.second != id) {
            ++at;
            continue;
        }
        lines.push_back({at->first, at->second.first});
        at = dirty.erase(at);
    }
    return lines;
}

} // namespace gem5
