// Gives each virtual page a physical one below `capacity`. No two pages share
// a frame, and a page keeps its frame for the whole run.

#ifndef SECNVM_REPLAY_CACHE_PAGE_MAP_HH
#define SECNVM_REPLAY_CACHE_PAGE_MAP_HH

#include <array>
#include <cstdint>
#include <string>

#include "mem/secure/base/flat_map.hh"
#include "mem/secure/base/params.hh"
#include "mem/secure/base/random.hh"
#include "mem/secure/base/types.hh"

namespace secnvm::replay
{

class PageMap
{
  public:
    // Messages name `workload`.
    PageMap(const ParamSet &params, std::string workload);

    // Throws InputError if the page does not fit.
    Addr
    translate(Addr addr)
    {
        Recent &entry = recent[pageNumber(addr) % recent.size()];
        if (entry.page != pageNumber(addr))
            entry = {pageNumber(addr), frameOf(addr) * PageBytes};
        return entry.base + addr % PageBytes;
    }

  private:
    struct Recent
    {
        uint64_t page = ~uint64_t(0);
        Addr base = 0;
    };

    uint64_t frameOf(Addr addr);
    uint64_t drawFrame();

    std::string workload;
    uint64_t capacity;
    bool identity;
    bool shuffle;
    Random random;
    FlatMap<uint64_t> frames;
    // The entries of a Fisher-Yates shuffle of all frames that have moved.
    FlatMap<uint64_t> moved;
    std::array<Recent, 1024> recent;
};

} // namespace secnvm::replay

#endif // SECNVM_REPLAY_CACHE_PAGE_MAP_HH
