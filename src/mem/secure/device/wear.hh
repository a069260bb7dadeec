// Counts the writes to every line, and reports the hottest line of each kind
// and how long it would last. It takes 256 bytes for each page written.

#ifndef SECNVM_DEVICE_WEAR_HH
#define SECNVM_DEVICE_WEAR_HH

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <string>

#include "mem/secure/base/flat_map.hh"
#include "mem/secure/base/memory_device.hh"
#include "mem/secure/base/stats.hh"

namespace secnvm
{

class WearCounter
{
  public:
    // Declares PREFIXwear_KIND and PREFIXlifetime_s. `writes` says in their
    // help what is counted, and `seconds` gives the time measured.
    WearCounter(Stats &stats, const std::string &prefix,
                const std::string &writes, uint64_t endurance,
                std::function<double()> seconds);

    void
    add(Addr line, BlockKind kind)
    {
        Kind &own = kinds[static_cast<unsigned>(kind)];
        if (own.page != pageNumber(line))
            turnTo(own, pageNumber(line));
        uint32_t &count = (*own.counts)[lineInPage(line)];
        count += count != UINT32_MAX;
        if (count > *own.hottest)
            *own.hottest = count;
    }

  private:
    using Page = std::array<uint32_t, LinesPerPage>;

    struct Kind
    {
        uint64_t *hottest = nullptr;
        // The page of its latest write, which the next is likely to share.
        uint64_t page = ~uint64_t(0);
        Page *counts = nullptr;
    };

    void turnTo(Kind &kind, uint64_t page);

    std::array<Kind, NumBlockKinds> kinds;
    std::deque<Page> pages;
    FlatMap<Page *> index;
};

} // namespace secnvm

#endif // SECNVM_DEVICE_WEAR_HH
