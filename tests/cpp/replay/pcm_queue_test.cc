// The queue's choice, against the rule applied to every request in turn.

#include <gtest/gtest.h>
#include <tuple>

#include "replay/device/pcm_queue.hh"
#include "replay/scripts.hh"

namespace secnvm::replay
{
namespace
{

// `lines` is oldest first. A miss is offered only by its bank's oldest
// request.
size_t
choose(const PcmBanks &banks, const std::vector<Addr> &lines, bool write,
       Picoseconds now, Picoseconds bus_at)
{
    enum Class
    {
        ReadyHit,
        HiddenMiss,
        LateHit,
        LateMiss,
        Never
    };
    std::vector<bool> seen(banks.count());
    std::tuple<Class, Picoseconds, size_t> best{Never, {}, 0};
    for (size_t i = 0; i < lines.size(); i++) {
        const PcmBanks::Place place = banks.locate(lines[i]);
        const PcmBanks::Bank &bank = banks.bank(place.bank);
        const unsigned rank = banks.rankOf(place.bank);
        const bool late =
            std::max(bank.columnAt, banks.columnAt(rank, write)) > bus_at;
        const Picoseconds opens =
            std::max(bank.activateAt,
                     banks.activateAt(rank, bank.row != PcmBanks::NoRow, now));
        const bool in_time = opens + banks.activationTime() <= bus_at;
        if (bank.row == place.row) {
            best = std::min(best, {late ? LateHit : ReadyHit, {}, i});
        } else if (!seen[place.bank]) {
            best = std::min(best,
                            {in_time || opens <= now ? HiddenMiss : LateMiss,
                             in_time && !late ? Picoseconds() : opens, i});
        }
        seen[place.bank] = true;
    }
    return std::get<size_t>(best);
}

class PcmChoice : public testing::TestWithParam<Settings>
{};

TEST_P(PcmChoice, FollowsTheRuleOnRandomTraffic)
{
    constexpr unsigned Capacity = 96;
    PcmBanks banks(paramsWith(GetParam()));
    std::array<PcmQueue, 2> queues{PcmQueue(banks, false, Capacity),
                                   PcmQueue(banks, true, Capacity)};
    std::array<std::vector<Addr>, 2> waiting;
    Random random(1);
    Picoseconds now(1);
    bool write = false;
    for (unsigned turn = 0; turn < 5000; turn++) {
        write ^= random.chance(0.1);
        std::vector<Addr> &lines = waiting[write];
        while (lines.empty() ||
               (lines.size() < Capacity && random.chance(0.52))) {
            // Three rows of each bank, or only of the last few.
            const uint64_t bank =
                banks.count() - 1 -
                random.below(turn / 500 % 2 ? banks.count() : 2);
            const Addr row = random.below(3) * banks.count() + bank;
            lines.push_back(row * 8192 + random.below(128) * LineBytes);
            queues[write].push(lines.back(), now);
        }
        if (banks.refresh(now)) {
            for (PcmQueue &queue : queues)
                queue.reviewAll();
        }
        const Picoseconds bus_at = std::max(banks.busFreeAt(), now);
        const size_t best = choose(banks, lines, write, now, bus_at);
        const PcmQueue::Request taken = queues[write].take(now, bus_at);
        ASSERT_EQ(taken.line, lines[best]) << turn;
        lines.erase(lines.begin() + static_cast<std::ptrdiff_t>(best));

        banks.access(taken.place, write, now);
        const bool wanted =
            std::any_of(lines.begin(), lines.end(), [&](Addr line) {
                return line / 8192 == taken.line / 8192;
            });
        ASSERT_EQ(queues[write].wantsRow(taken.place), wanted) << turn;
        if (random.chance(0.3))
            banks.close(taken.place.bank, now);
        for (PcmQueue &queue : queues)
            queue.review(taken.place.bank);
        now = banks.nextChoiceAt(now);
    }
}

INSTANTIATE_TEST_SUITE_P(
    Channels, PcmChoice,
    testing::Values(
        Settings{}, Settings{{"pcm_ranks", "8"}, {"pcm_banks", "32"}},
        Settings{{"pcm_ranks", "1"}, {"pcm_banks", "4"}, {"pcm_twp", "60"}}));

} // anonymous namespace
} // namespace secnvm::replay
