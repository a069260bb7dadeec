// Gives each virtual page a physical one below `capacity`. No two pages share
// a frame, and a page keeps its frame for the whole run.

#ifndef SECNVM_REPLAY_CACHE_PAGE_MAP_HH
#define SECNVM_REPLAY_CACHE_PAGE_MAP_HH

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "mem/secure/base/flat_map.hh"
#include "mem/secure/base/params.hh"
#include "mem/secure/base/random.hh"
#include "mem/secure/base/types.hh"
#include "replay/cache/access.hh"

namespace secnvm::replay
{

class PageMap
{
  public:
    // Messages name `workload`. Its frames lie in one of `parts` equal parts
    // of the capacity, so they do not depend on how fast other cores run.
    PageMap(const ParamSet &params, std::string workload, unsigned part = 0,
            unsigned parts = 1);

    // Throws InputError if the page does not fit.
    Addr
    translate(Addr addr)
    {
        Recent &entry = recent[pageNumber(addr) % recent.size()];
        if (entry.page != pageNumber(addr))
            entry = {pageNumber(addr),
                     (firstFrame + frameOf(addr)) * PageBytes};
        return entry.base + addr % PageBytes;
    }

    // The page at `addr` is to be handed over as the program's page `name`.
    void rename(Addr addr, Addr name);

    // Hands over the pages mapped since the last call, with `functional`.
    void
    takeNewPages(std::vector<Mapping> &out)
    {
        out.clear();
        out.swap(newPages);
    }

  private:
    struct Recent
    {
        uint64_t page = ~uint64_t(0);
        Addr base = 0;
    };

    uint64_t frameOf(Addr addr);
    void list(uint64_t page, uint64_t frame);
    uint64_t drawFrame();
    uint64_t ownFrame(Addr addr) const;

    std::string workload;
    // The part of the capacity, and how messages name it.
    uint64_t frameCount;
    uint64_t firstFrame;
    std::string limit;
    bool identity;
    bool shuffle;
    bool listsPages;
    std::vector<Mapping> newPages;
    FlatMap<Addr> names;
    Random random;
    FlatMap<uint64_t> frames;
    // The entries of a Fisher-Yates shuffle of all frames that have moved.
    FlatMap<uint64_t> moved;
    std::array<Recent, 1024> recent;
};

} // namespace secnvm::replay

#endif // SECNVM_REPLAY_CACHE_PAGE_MAP_HH
