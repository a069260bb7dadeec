#include "replay/cache/page_map.hh"

#include <sstream>
#include <utility>

#include "mem/secure/base/errors.hh"
#include "mem/secure/base/text.hh"

namespace secnvm::replay
{

PageMap::PageMap(const ParamSet &params, std::string workload)
    : workload(std::move(workload)), capacity(params.count("capacity")),
      identity(params.is("page_map", "identity")),
      shuffle(params.is("page_map", "random")),
      // Not the sequence that a profile draws from the same seed.
      random(~params.count("seed"))
{}

uint64_t
PageMap::frameOf(Addr addr)
{
    const uint64_t page = pageNumber(addr);
    if (identity) {
        if (page < pageNumber(capacity))
            return page;
        std::ostringstream message;
        message << workload << ": address 0x" << std::hex << addr
                << " is past capacity=" << formatSize(capacity)
                << " under page_map=identity; raise capacity, or use "
                   "page_map=first_touch";
        throw InputError(message.str());
    }

    if (const uint64_t *frame = frames.find(page))
        return *frame;
    if (frames.size() == pageNumber(capacity)) {
        throw InputError(workload +
                         ": the footprint is larger than capacity=" +
                         formatSize(capacity) + "; raise capacity");
    }
    const uint64_t frame = shuffle ? drawFrame() : frames.size();
    frames[page] = frame;
    return frame;
}

uint64_t
PageMap::drawFrame()
{
    const auto at = [this](uint64_t place) {
        const uint64_t *frame = moved.find(place);
        return frame ? *frame : place;
    };
    const uint64_t used = frames.size();
    const uint64_t place = used + random.below(pageNumber(capacity) - used);
    const uint64_t frame = at(place);
    const uint64_t displaced = at(used);
    moved[place] = displaced;
    moved.erase(used);
    return frame;
}

} // namespace secnvm::replay
