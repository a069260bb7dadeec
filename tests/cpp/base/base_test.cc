// The containers and the event queue against the standard library's, and the
// reading of what users type.

#include <algorithm>
#include <deque>
#include <gtest/gtest.h>
#include <map>
#include <numeric>

#include "mem/secure/base/errors.hh"
#include "mem/secure/base/event_queue.hh"
#include "mem/secure/base/flat_map.hh"
#include "mem/secure/base/params.hh"
#include "mem/secure/base/random.hh"
#include "mem/secure/base/ring.hh"
#include "mem/secure/base/stats.hh"
#include "mem/secure/base/text.hh"
#include "mem/secure/base/tree_geometry.hh"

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

TEST(FlatMap, AgreesWithAMap)
{
    FlatMap<uint64_t> flat;
    std::map<uint64_t, uint64_t> plain;
    Random random(2);
    for (uint64_t i = 0; i < 50000; i++) {
        const uint64_t key = random.below(500) * 64;
        ASSERT_EQ(flat.find(key) ? *flat.find(key) : 0,
                  plain.count(key) ? plain[key] : 0);
        if (random.chance(0.5)) {
            flat[key] = plain[key] = i + 1;
        } else {
            flat.erase(key);
            plain.erase(key);
        }
        ASSERT_EQ(flat.size(), plain.size());
    }
}

TEST(Ring, AgreesWithADeque)
{
    Ring<int> ring;
    std::deque<int> plain;
    Random random(3);
    for (int i = 0; i < 10000; i++) {
        if (plain.empty() || random.chance(0.55)) {
            ring.push(i);
            plain.push_back(i);
        } else {
            ASSERT_EQ(ring.pop(), plain.front());
            plain.pop_front();
        }
    }
    EXPECT_EQ(ring.size(), plain.size());
}

TEST(Text, CountsAreDecimalAndSizesBinary)
{
    for (const char *count :
         {"10M", "10m", "10_000_000", "1e7", "0.01G", " 10000k "})
        EXPECT_EQ(parseCount(count), 10000000) << count;
    for (const char *size :
         {"128KiB", "128kB", "128K", "128 kib", "0.125MiB", "131072"})
        EXPECT_EQ(parseSize(size), 131072) << size;
    for (const char *bad : {"", "-1", "1.5", "1x", "M", "1e",
                            "99999999999999999999", "20000000P", "1,000"}) {
        EXPECT_FALSE(parseCount(bad)) << bad;
        EXPECT_FALSE(parseSize(bad)) << bad;
    }
}

TEST(Params, NameTheCauseOfABadSetting)
{
    ParamSet params(
        {ParamSpec::count("mac_latency", "40", 0, 99, "cycles", ""),
         ParamSpec::choice("fence", {"buffered", "durable"}, "")});
    const auto message = [&](const char *name,
                             const char *value) -> std::string {
        try {
            params.set(name, value);
        } catch (const InputError &error) {
            return error.what();
        }
        return "";
    };
    EXPECT_EQ(message("mac_latncy", "1"),
              "unknown parameter 'mac_latncy'; the nearest is 'mac_latency'");
    EXPECT_EQ(message("mac_latency", "100"),
              "mac_latency must be a whole number from 0 to 99, not '100'");
    EXPECT_EQ(message("fence", "x"),
              "fence must be one of buffered, durable, not 'x'");
    EXPECT_EQ(message("FENCE", "Durable"), "");
    EXPECT_TRUE(params.is("fence", "durable"));
    EXPECT_EQ(params.count("mac_latency"), 40);
}

TEST(Stats, PercentilesAreWithinABucketAndReset)
{
    Stats stats;
    Histogram &latency = stats.distribution({"", "latency", "cycles", ""});
    for (uint64_t value = 1; value <= 100000; value++)
        latency.sample(value);
    EXPECT_DOUBLE_EQ(stats.value("latency_mean"), 50000.5);
    EXPECT_NEAR(stats.value("latency_p50"), 50000, 400);
    EXPECT_NEAR(stats.value("latency_p99"), 99000, 792);
    stats.reset();
    EXPECT_EQ(stats.value("latency_p50"), 0);
}

// The PLP paper's Figure 1 counts nodes from 1.
TEST(TreeGeometry, FindsTheAncestorsOfFigureOne)
{
    const TreeGeometry tree(512, 8, 4);
    EXPECT_EQ(tree.lca(tree.leaf(0), tree.leaf(511)), (NodeLabel{1, 0}));
    EXPECT_EQ(tree.lca(tree.leaf(0), tree.leaf(1)), (NodeLabel{3, 0}));
    EXPECT_EQ(tree.parent(tree.leaf(511)), (NodeLabel{3, 63}));
    EXPECT_EQ(TreeGeometry::leastLevels(512, 8), 4);
    EXPECT_EQ(TreeGeometry::leastLevels(513, 8), 5);
}

} // anonymous namespace

} // namespace secnvm
