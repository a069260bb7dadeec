// The order in which events run.

#include <algorithm>
#include <gtest/gtest.h>
#include <numeric>

#include "mem/secure/base/event_queue.hh"
#include "mem/secure/base/random.hh"

namespace secnvm
{
namespace
{

TEST(EventQueue, RunsEventsByTimeThenByInsertion)
{
    struct Run
    {
        void
        add()
        {
            const uint64_t range = uint64_t(1) << random.below(16);
            const Cycles when = events.now() + Cycles(random.below(range));
            const size_t id = due.size();
            due.emplace_back(when, id);
            events.at(when, [this, id] {
                ran.emplace_back(events.now(), id);
                for (uint64_t more = random.below(3);
                     more > 0 && due.size() < 50000; more--)
                    add();
            });
        }

        EventQueue events;
        Random random{1};
        std::vector<std::pair<Cycles, size_t>> due, ran;
    } run;
    while (run.due.size() < 50000) {
        run.add();
        run.events.runUntil(run.events.now() + Cycles(run.random.below(3000)));
    }
    run.events.runAll();
    std::sort(run.due.begin(), run.due.end());
    EXPECT_TRUE(run.ran == run.due);
}

// Where the clock stands after an event at 10 has tried to leap by `delay`.
Cycles
afterLeap(EventQueue &events, uint64_t delay, Cycles limit)
{
    events.at(Cycles(10), [&events, delay] { events.leap(Cycles(delay)); });
    events.runOne(limit);
    return events.now();
}

TEST(EventQueue, ALeapPassesNoEventAndNoLimit)
{
    const auto landing = [](uint64_t delay, uint64_t limit) {
        EventQueue events;
        events.at(Cycles(50), [] {});
        return afterLeap(events, delay, Cycles(limit)).count();
    };
    EXPECT_EQ(landing(39, 100), 49);
    // The other was added first.
    EXPECT_EQ(landing(40, 100), 10);
    EXPECT_EQ(landing(20, 30), 30);
    EXPECT_EQ(landing(20, 29), 10);
    EXPECT_EQ(landing(20, 0), 10);
}

TEST(EventQueue, ADistantEventKeepsItsTurnAfterALeap)
{
    EventQueue events;
    std::string order;
    events.at(Cycles(5000), [&order] { order += 'a'; });
    EXPECT_EQ(afterLeap(events, 4980, Cycles::never()), Cycles(4990));
    events.at(Cycles(5000), [&order] { order += 'b'; });
    events.runAll();
    EXPECT_EQ(order, "ab");
}

} // anonymous namespace
} // namespace secnvm
