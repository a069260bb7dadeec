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
    return {placeOf(shown.first), placeOf(shown.second)};
}

Span
SharedFiles::Mapping::addressesOf(Span places) const
{
    const Span shown = overlap(places, placesOf(pages));
    return {shown.first - offset + pages.first,
            shown.second - offset + pages.first};
}

void
SharedFiles::opened(ThreadContext &tc, int fd)
{
    struct stat status = {};
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_size != 0)
        return;
    // It has been truncated, or else may have the inode of a deleted file.
    const FileId id = idOf(fd);
    const auto shows = [&](const Mapping &each) {
        return each.file->id == id;
    };
    if (std::any_of(mappings.begin(), mappings.end(), shows))
        refresh(tc, fd, Everything);
    else
        known.erase(id);
}

const SharedFiles::Mapping *
SharedFiles::find(Span addresses) const
{
    for (const Mapping &mapping : mappings) {
        if (!isEmpty(overlap(mapping.pages, addresses)))
            return &mapping;
    }
    return nullptr;
}

void
SharedFiles::map(ThreadContext &tc, Span pages, int fd, uint64_t offset)
{
    std::shared_ptr<Kept> &kept = known[idOf(fd)];
    if (!kept)
        kept = all.emplace_back(std::make_shared<Kept>());
    add(tc, {pages, offset, std::make_shared<File>(fd), kept});
}

void
SharedFiles::add(ThreadContext &tc, const Mapping &mapping)
{
    Process &process = *tc.getProcessPtr();
    for (const Mapping &other : mappings) {
        if (other.kept != mapping.kept)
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
    const Span places = mapping.placesOf(mapping.pages);
    const auto &frames = mapping.kept->frames;
    for (auto at = frames.lower_bound(places.first);
         at != frames.end() && at->first < places.second; ++at) {
        const Addr page = mapping.addressesOf({at->first, MaxAddr}).first;
        const auto *entry = process.pTable->lookup(page);
        if (entry && entry->paddr == at->second)
            continue;
        process.pTable->map(page, at->second, secnvm::PageBytes,
                            EmulationPageTable::Clobber);
        // The file may have changed or shrunk meanwhile.
        refreshPage(tc, mapping, page);
    }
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
                to.push_back({span, mapping.placesOf(span).first, mapping.file,
                              mapping.kept});
        };
        part(mappings, {0, pages.first});
        part(gone, pages);
        part(mappings, {pages.second, MaxAddr});
    }

    // gem5 must not free their physical pages.
    EmulationPageTable &table = *tc.getProcessPtr()->pTable;
    for (const Mapping &mapping : gone) {
        for (Addr page = mapping.pages.first; page < mapping.pages.second;
             page += secnvm::PageBytes) {
            if (const auto *entry = table.lookup(page)) {
                mapping.kept->frames[mapping.placeOf(page)] = entry->paddr;
                table.unmap(page, secnvm::PageBytes);
            }
        }
    }
}

void
SharedFiles::remap(ThreadContext &tc, Span pages,
                   const std::function<std::optional<Span>()> &run)
{
    const Mapping *found = find(pages);
    if (!found) {
        run();
        return;
    }
    Mapping moved{pages, found->placesOf(pages).first, found->file,
                  found->kept};
    // It may grow over pages that another mapping has changed.
    writeBack(tc, moved.file->fd, Everything);
    unmap(tc, pages);
    moved.pages = run().value_or(pages);
    add(tc, moved);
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
        const auto place = off_t(mapping.placeOf(page.addr()));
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
        const auto place = off_t(mapping.placeOf(page.addr()));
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

void
SharedFiles::refreshPage(ThreadContext &tc, const Mapping &mapping, Addr page)
{
    const SETranslatingPortProxy memory(&tc);
    PageData ours, theirs{};
    memory.readBlob(page, ours.data(), ours.size());
    if (pread(mapping.file->fd, theirs.data(), theirs.size(),
              off_t(mapping.placeOf(page))) >= 0 &&
        ours != theirs)
        memory.writeBlob(page, theirs.data(), theirs.size());
}

void
SharedFiles::refresh(ThreadContext &tc, int fd, Span places) const
{
    for (const Mapping &mapping : mappings) {
        if (mapping.file->id != idOf(fd))
            continue;
        const Span pages = mapping.addressesOf(places);
        for (Addr page = pages.first; page < pages.second;
             page += secnvm::PageBytes) {
            if (tc.getProcessPtr()->pTable->lookup(page))
                refreshPage(tc, mapping, page);
        }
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
    if (const Mapping *mapping = find({line.vaddr, line.vaddr + 1}))
        mapping->kept->dirty[mapping->placeOf(line.vaddr)] = line;
}

void
SharedFiles::flushed(Addr vaddr)
{
    if (const Mapping *mapping = find({vaddr, vaddr + 1}))
        mapping->kept->dirty.erase(mapping->placeOf(secnvm::lineOf(vaddr)));
}

SharedFiles::Lines
SharedFiles::takeSynced(Span addresses, std::optional<int> fd)
{
    Lines lines;
    if (fd) {
        if (const auto found = known.find(idOf(*fd)); found != known.end())
            found->second->takeDirty(Everything, lines);
    } else if (addresses == Everything) {
        for (const std::shared_ptr<Kept> &kept : all)
            kept->takeDirty(Everything, lines);
    } else {
        for (const Mapping &mapping : mappings)
            mapping.kept->takeDirty(mapping.placesOf(addresses), lines);
    }
    return lines;
}

void
SharedFiles::Kept::takeDirty(Span places, Lines &out)
{
    for (auto at = dirty.lower_bound(places.first);
         at != dirty.end() && at->first < places.second; at = dirty.erase(at))
        out.push_back(at->second);
}

} // namespace gem5
