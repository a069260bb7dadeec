// What each scheme's warm() counts, against its own detailed run. Each step is
// over before the next begins, so timing has no effect on either.

#include <gtest/gtest.h>

#include "nvmm/bench.hh"

namespace secnvm::nvmm::test
{
namespace
{

void
persistAndRead(Bench &bench, Addr written, Addr read)
{
    bench.memory.store(0, {written, 8});
    bench.events.runAll();
    bench.memory.flush(0, written);
    bench.events.runAll();
    ASSERT_TRUE(bench.memory.writeBack(written));
    bench.events.runAll();
    bench.memory.fence(0);
    bench.events.runAll();
    ASSERT_TRUE(bench.memory.read(read, [] {}));
    bench.events.runAll();
}

// A line that overflows, and regions that are hot in turn.
void
runBoth(Bench &detailed, Bench &warmed)
{
    Random random(1);
    WarmSteps batch;
    for (uint64_t i = 0; i < 900; i++) {
        const uint64_t region = random.chance(0.8) ? i / 150 : random.below(8);
        const Addr other =
            page(region << 15 | random.below(200), random.below(64));
        const Addr line = i % 3 == 0 ? page(0, 7) : other;
        persistAndRead(detailed, line, other);
        batch.steps.insert(batch.steps.end(), {{line, WarmStep::Store, 8},
                                               {line, WarmStep::Flush},
                                               {line, WarmStep::WriteBack},
                                               {0, WarmStep::Fence},
                                               {other, WarmStep::Read}});
    }
    batch.stores = batch.persistentStores = 900;
    warmed.memory.beginWarming(0);
    warmed.memory.warm(batch);
}

void
compareWithDetailed(const char *bmt_cache, double tolerance)
{
    const Settings small{{"counter_cache", "4KiB"},
                         {"mac_cache", "4KiB"},
                         {"bmt_cache", bmt_cache},
                         {"forest_bytes", "192"},
                         {"osiris_n", "3"}};
    for (const std::string &scheme : allSchemes()) {
        Bench detailed(scheme, small), warmed(scheme, small);
        runBoth(detailed, warmed);
        // That one is the tests' own, and has no warm().
        EXPECT_EQ(warmed.memory.warmedScheme(), scheme != "counting");
        EXPECT_EQ(detailed["persists"], 900) << scheme;
        for (const Stat &stat : detailed.stats.all()) {
            if (stat.sampled == Sampled::Warmed ||
                stat.sampled == Sampled::Exact) {
                EXPECT_NEAR(warmed[stat.name], stat.value(),
                            tolerance * stat.value())
                    << scheme << " " << stat.name;
            }
        }
    }
}

TEST(Warming, CountsWhatADetailedRunDoes)
{
    compareWithDetailed("128KiB", 0);
}

// It stops climbing at a node that was just updated, which leaves the nodes
// above in a slightly different order of last use.
TEST(Warming, ComesNearWhereTreeNodesAreEvicted)
{
    compareWithDetailed("4KiB", 0.05);
}

TEST(Warming, CountsTheWritesOfAnEpochAsItCloses)
{
    Bench bench("o3", {});
    bench.memory.beginWarming(0);
    bench.memory.warm({{{page(0, 7), WarmStep::Store, 8}}, 1, 1});
    EXPECT_EQ(bench["nvm_writes"], 0);
    bench.memory.closeEpochs();
    // The line, its counter block and its MAC block.
    EXPECT_EQ(bench["nvm_writes"], 3);
}

} // anonymous namespace
} // namespace secnvm::nvmm::test
