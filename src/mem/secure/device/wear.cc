#include "mem/secure/device/wear.hh"

#include <algorithm>
#include <utility>

namespace secnvm
{

WearCounter::WearCounter(Stats &stats, const std::string &prefix,
                         const std::string &writes, uint64_t endurance,
                         std::function<double()> seconds)
{
    const std::string wear = prefix + "wear_";
    const std::string most = writes + ", to the hottest line of ";
    for (unsigned i = 0; i < NumBlockKinds; i++) {
        const char *kind = blockKindName(static_cast<BlockKind>(i));
        kinds[i].hottest = &stats.counter(
            {"device", wear + kind, "count", most + kind + " blocks"});
    }
    stats.formula(
        {"device", prefix + "lifetime_s", "seconds",
         "Until the hottest line of " + wear +
             "* has had `endurance` writes, at this rate and with no wear "
             "levelling; 0 if nothing was written"},
        [this, endurance, seconds = std::move(seconds)] {
            uint64_t hottest = 0;
            for (const Kind &kind : kinds)
                hottest = std::max(hottest, *kind.hottest);
            return ratio(endurance, hottest) * seconds();
        });
    stats.onReset([this] {
        for (Page &page : pages)
            page.fill(0);
    });
}

void
WearCounter::turnTo(Kind &kind, uint64_t page)
{
    Page *&counts = index[page];
    if (!counts)
        counts = &pages.emplace_back();
    kind.page = page;
    kind.counts = counts;
}

} // namespace secnvm
