#include "mem/secure/device/wear.hh"

#include <algorithm>
#include <utility>

namespace secnvm
{

uint64_t &
declareCellWrites(Stats &stats)
{
    return stats.counter({"device", "cell_writes", "count",
                          "Writes that did not merge in the device's queue"});
}

uint64_t &
declareMergedWrites(Stats &stats)
{
    return stats.counter({"device", "pcm_merged_writes", "count",
                          "Writes that replaced a queued one"});
}

WearCounter::WearCounter(Stats &stats, const std::string &prefix,
                         const std::string &writes, uint64_t endurance,
                         std::function<double()> seconds, Sampled sampled)
{
    const std::string wear = prefix + "wear_";
    const std::string most = writes + ", to the hottest line of ";
    for (unsigned i = 0; i < NumBlockKinds; i++) {
        const char *kind = blockKindName(static_cast<BlockKind>(i));
        kinds[i].hottest = &stats.counter({"device", wear + kind, "count",
                                           most + kind + " blocks", sampled});
    }
    stats.formula(
        {"device", prefix + "lifetime_s", "seconds",
         "Until the hottest line of " + wear +
             "* has had `endurance` writes, at this rate and with no wear "
             "levelling; 0 if nothing was written",
         sampled},
        [this, endurance, seconds = std::move(seconds)] {
            uint64_t hottest = 0;
            for (const Kind &kind : kinds)
                hottest = std::max(hottest, *kind.hottest);
            return ratio(endurance, hottest) * seconds();
        });
    stats.onReset([this] { std::fill(words.begin(), words.end(), 0); });
}

void
WearCounter::turnTo(Kind &kind, uint64_t page)
{
    kind.page = page;
    kind.counts = &pages[page];
    if (kind.counts->width == 0)
        *kind.counts = newPage(1);
}

WearCounter::Page
WearCounter::newPage(uint32_t width)
{
    const size_t first = words.size();
    require(first + width <= UINT32_MAX, "too many pages to count their wear");
    words.resize(first + width);
    return {static_cast<uint32_t>(first), width};
}

// The old words are not used again. By steps of four they stay under a third
// of the new.
void
WearCounter::widen(Page &page)
{
    const Page old = std::exchange(page, newPage(4 * page.width));
    for (unsigned line = 0; line < LinesPerPage; line++)
        raise(page, line, countOf(old, line));
}

} // namespace secnvm
