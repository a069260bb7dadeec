#include "mem/secure/device/wear.hh"

#include <algorithm>
#include <utility>

namespace secnvm
{

uint64_t &
declareDeviceCount(Stats &stats, const char *name, const char *help,
                   std::vector<std::string> part_of)
{
    return stats.counter({"device", name, "count", help, Sampled::Estimated,
                          std::move(part_of)});
}

uint64_t &
declareCellWrites(Stats &stats)
{
    return declareDeviceCount(
        stats, "cell_writes",
        "Writes that did not merge in the device's queue", {"nvm_writes"});
}

uint64_t &
declareMergedWrites(Stats &stats)
{
    return declareDeviceCount(stats, "pcm_merged_writes",
                              "Writes that replaced a queued one",
                              {"nvm_writes"});
}

WearCounter::WearCounter(Stats &stats, const std::string &prefix,
                         const std::string &writes, uint64_t endurance,
                         std::function<double()> seconds, Sampled sampled)
{
    const std::string wear = prefix + "wear_";
    const std::string help = writes + ", to the hottest line of ";
    for (unsigned i = 0; i < NumBlockKinds; i++) {
        const char *kind = blockKindName(static_cast<BlockKind>(i));
        hottest[i] = &stats.counter({"device", wear + kind, "count",
                                     help + kind + " blocks", sampled});
    }
    stats.formula(
        {"device", prefix + "lifetime_s", "seconds",
         "Until the hottest line of " + wear +
             "* has had `endurance` writes, at this rate and with no wear "
             "levelling; 0 if nothing was written",
         sampled},
        [this, endurance, seconds = std::move(seconds)] {
            uint64_t most = 0;
            for (const uint64_t *count : hottest)
                most = std::max(most, *count);
            return ratio(endurance, most) * seconds();
        });
    stats.onReset([this] {
        std::fill(words.begin(), words.end(), 0);
        recent.fill({});
    });
}

inline void
WearCounter::store(Page page, unsigned line, uint64_t count)
{
    const unsigned bit = line * page.width;
    words[page.firstWord + bit / 64] += (count - countOf(page, line))
                                        << bit % 64;
}

void
WearCounter::replace(Recent &entry, Addr line, BlockKind kind, uint64_t times)
{
    Page &page = pages[pageNumber(line)];
    const uint64_t before = page.width ? countOf(page, lineInPage(line)) : 0;
    const Recent old = std::exchange(entry, {line, before, &page});
    count(entry, kind, times);
    if (!old.page)
        return;
    while (!old.page->width || old.count > largest(*old.page))
        widen(*old.page);
    store(*old.page, lineInPage(old.line), old.count);
}

// The old words are not used again. By steps of four they stay under a third
// of the new.
void
WearCounter::widen(Page &page)
{
    const size_t first = words.size();
    const uint32_t width = std::max(1U, 4 * page.width);
    require(first + width <= UINT32_MAX, "too many pages to count their wear");
    words.resize(first + width);
    const Page old = std::exchange(page, {uint32_t(first), width});
    for (unsigned line = 0; old.width && line < LinesPerPage; line++)
        store(page, line, countOf(old, line));
}

} // namespace secnvm
