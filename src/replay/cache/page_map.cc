#include "replay/cache/page_map.hh"

#include <sstream>
#include <utility>

#include "mem/secure/base/errors.hh"
#include "mem/secure/base/text.hh"

namespace secnvm::replay
{

PageMap::PageMap(const ParamSet &params, std::string workload, unsigned part,
                 unsigned parts)
    : workload(std::move(workload)),
      frameCount(pageNumber(params.count("capacity")) / parts),
      firstFrame(part * frameCount),
      limit((parts == 1 ? "" : "its 1/" + std::to_string(parts) + " of ") +
            "capacity=" + formatSize(params.count("capacity"))),
      identity(params.is("page_map", "identity")),
      shuffle(params.is("page_map", "random")),
      // The model knows one address space: the first core's.
      listsPages(part == 0 && params.flag("functional")),
      // Not the sequence that a profile draws from the same seed.
      random(~params.count("seed") ^ uint64_t(part) << 32)
{}

uint64_t
PageMap::frameOf(Addr addr)
{
    const uint64_t page = pageNumber(addr);
    if (identity && !listsPages)
        return ownFrame(addr);
    if (const uint64_t *frame = frames.find(page))
        return *frame;
    if (!identity && frames.size() == frameCount) {
        throw InputError(workload + ": the footprint is larger than " + limit +
                         "; raise capacity");
    }
    const uint64_t frame = identity  ? ownFrame(addr)
                           : shuffle ? drawFrame()
                                     : frames.size();
    frames[page] = frame;
    if (listsPages)
        list(page, frame);
    return frame;
}

void
PageMap::rename(Addr addr, Addr name)
{
    if (!listsPages)
        return;
    names[pageNumber(addr)] = name;
    if (const uint64_t *frame = frames.find(pageNumber(addr)))
        list(pageNumber(addr), *frame);
}

void
PageMap::list(uint64_t page, uint64_t frame)
{
    const Addr *name = names.find(page);
    newPages.push_back(
        {name ? *name : page * PageBytes, (firstFrame + frame) * PageBytes});
}

uint64_t
PageMap::ownFrame(Addr addr) const
{
    if (pageNumber(addr) < frameCount)
        return pageNumber(addr);
    std::ostringstream message;
    message << workload << ": address 0x" << std::hex << addr << " is past "
            << limit
            << " under page_map=identity; raise capacity, or use "
               "page_map=first_touch";
    throw InputError(message.str());
}

uint64_t
PageMap::drawFrame()
{
    const auto at = [this](uint64_t place) {
        const uint64_t *frame = moved.find(place);
        return frame ? *frame : place;
    };
    const uint64_t used = frames.size();
    const uint64_t place = used + random.below(frameCount - used);
    const uint64_t frame = at(place);
    const uint64_t displaced = at(used);
    moved[place] = displaced;
    moved.erase(used);
    return frame;
}

} // namespace secnvm::replay
