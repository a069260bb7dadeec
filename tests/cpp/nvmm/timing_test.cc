// Rates, counts and latencies against closed forms and the PLP paper.

#include <gtest/gtest.h>

#include "mem/secure/base/errors.hh"
#include "nvmm/bench.hh"

namespace secnvm::nvmm::test
{
namespace
{

TEST(ClosedForm, SpPaysEveryLevelAndPipelineOne)
{
    for (const unsigned levels : {1, 2, 4, 9, 16, 40}) {
        for (const unsigned latency : {20, 40, 80, 333}) {
            const Settings settings =
                ideal() + Settings{{"capacity", "4KiB"},
                                   {"tree_levels", std::to_string(levels)},
                                   {"mac_latency", std::to_string(latency)},
                                   {"wpq_entries", "64"}};
            Bench sp("sp", settings);
            Bench pipeline("pipeline", settings);
            ASSERT_TRUE(sp.run(stream(2000, 64, 4096)));
            ASSERT_TRUE(pipeline.run(stream(2000, 64, 4096)));
            EXPECT_NEAR(sp.cycles() / 2000 / (levels * latency), 1, 0.01);
            // Filling the pipeline costs one whole path.
            EXPECT_NEAR(pipeline.cycles() / (1999 + levels) / latency, 1,
                        0.01);
            EXPECT_EQ(sp["tree_updates"], 2000 * levels);
            EXPECT_EQ(pipeline["root_updates"], 2000);
        }
    }
}

TEST(ClosedForm, OnePersistTakesTheWireAndThePath)
{
    Bench bench("sp", ideal());
    ASSERT_TRUE(bench.run(stream(1, 0, 1)));
    EXPECT_EQ(bench.cycles(), 52 + 9 * 40);
    EXPECT_EQ(bench["persist_latency_p50"], 52 + 9 * 40);
    EXPECT_EQ(bench["nvm_writes"], 3);
}

TEST(ClosedForm, ASlowDeviceBoundsThePipelineAtThreeWritesAPersist)
{
    Bench bench("pipeline", ideal());
    bench.device.interval = Cycles(50);
    ASSERT_TRUE(bench.run(stream(5000, 64, 1 << 20)));
    EXPECT_NEAR(bench.cycles() / 5000, 150, 1);
    EXPECT_GT(bench["stall_device_cycles"], 0.99 * bench["stall_cycles"]);
}

// The paper's Figure 5: four levels, two leaves under one parent and a third
// under its sibling.
TEST(Coalescing, FigureFiveGivesTwelveNineAndSeven)
{
    const auto updates = [](const char *scheme, const char *coalesce) {
        Bench bench(scheme, ideal() + Settings{{"capacity", "2MiB"},
                                               {"tree_levels", "4"},
                                               {"coalesce", coalesce}});
        EXPECT_TRUE(bench.run(Program{{Step::Write, page(0)},
                                      {Step::Write, page(1)},
                                      {Step::Write, page(8)},
                                      {Step::Fence}}));
        return std::pair(bench["tree_updates"], bench["root_updates"]);
    };
    EXPECT_EQ(updates("o3", "pair"), std::pair(12.0, 3.0));
    EXPECT_EQ(updates("coalescing", "pair"), std::pair(9.0, 2.0));
    EXPECT_EQ(updates("coalescing", "chain"), std::pair(7.0, 1.0));
}

TEST(Coalescing, AChainOfOnePageHashesOnePath)
{
    Bench bench("coalescing", ideal() + Settings{{"coalesce", "chain"}});
    ASSERT_TRUE(bench.run(stream(32, 64, 4096)));
    EXPECT_EQ(bench["persists"], 32);
    EXPECT_EQ(bench["tree_updates"], 9);
}

// Persist 2 is warm. Persist 3 finds its counter, which a read brought in,
// but a later read has pushed that counter's parent out of the BMT cache.
uint64_t
latencyBehindAMiss(const char *scheme, bool miss)
{
    Bench bench(scheme, {{"bmt_cache", "768B"},
                         {"metadata_ways", "16"},
                         {"capacity", "1GiB"}});
    bench.device.readLatency = Cycles(1000);
    const Log log(bench);
    const Step settle{Step::Wait, 5000};
    Program program = {{Step::Read, page(8)}, settle};
    for (unsigned other = 2; miss && other < 8; other++)
        program.insert(program.end(), {{Step::Read, page(8 * other)}, settle});
    program.insert(program.end(), {{Step::Write, page(0)},
                                   {Step::Fence},
                                   settle,
                                   {Step::Write, page(8)},
                                   {Step::Write, page(0)},
                                   {Step::Fence}});
    EXPECT_TRUE(bench.run(program));
    EXPECT_EQ(log.latency(2) > 1000, miss);
    return log.latency(3);
}

TEST(MetadataMiss, MakesABubbleInPipeline)
{
    // The read, and the hash that verifies it.
    EXPECT_EQ(latencyBehindAMiss("pipeline", true),
              latencyBehindAMiss("pipeline", false) + 1000 + 40);
}

TEST(MetadataMiss, HoldsUpNoOtherPersistInO3)
{
    EXPECT_EQ(latencyBehindAMiss("o3", true), 9 * 40);
}

TEST(MetadataMiss, ReadsTheWholePathOnceAndMerges)
{
    Bench bench("secure_wb", {});
    bench.device.readLatency = Cycles(300);
    ASSERT_TRUE(bench.run(
        Program{{Step::Read, page(0, 0)}, {Step::Read, page(0, 1)}}));
    EXPECT_EQ(bench["nvm_reads_data"], 2);
    EXPECT_EQ(bench["nvm_reads_counter"], 1);
    EXPECT_EQ(bench["nvm_reads_mac"], 1);
    EXPECT_EQ(bench["nvm_reads_tree"], 8);
    EXPECT_EQ(bench["counter_cache_merges"], 1);
    EXPECT_EQ(bench["verify_hashes"], 9);
}

TEST(ReadPath, HidesThePadOnlyWhenTheCounterIsCached)
{
    Bench bench("secure_wb", {});
    bench.device.readLatency = Cycles(300);
    ASSERT_TRUE(bench.run(Program{{Step::Read, page(0, 0)}}));
    EXPECT_EQ(bench["read_latency_mean"], 300 + 40);
    bench.stats.reset();
    ASSERT_TRUE(bench.run(Program{{Step::Read, page(0, 63)}}));
    EXPECT_EQ(bench["read_latency_mean"], 300);
}

TEST(ReadPath, ForwardsALineThatIsStillInTheWpq)
{
    Bench bench("sp", {});
    ASSERT_TRUE(bench.run(Program{{Step::Write, 0},
                                  {Step::Read, 0},
                                  {Step::Wait, 2000},
                                  {Step::Read, 0}}));
    EXPECT_EQ(bench["forwarded_reads"], 1);
    EXPECT_EQ(bench["nvm_reads_data"], 1);
}

TEST(MetadataCache, ThrashesWhenALoopOutgrowsIt)
{
    const auto reads = [](const char *size) {
        Bench bench("sp", {{"counter_cache", size}, {"wpq_entries", "1"}});
        EXPECT_TRUE(bench.run(stream(1000, PageBytes, page(100))));
        EXPECT_EQ(bench["counter_cache_writebacks"], 0);
        return bench["nvm_reads_counter"];
    };
    EXPECT_EQ(reads("8KiB"), 100);
    EXPECT_EQ(reads("4KiB"), 1000);
}

TEST(MetadataCache, WritesDirtyVictimsBackUnderSecureWb)
{
    Bench bench("secure_wb", {{"counter_cache", "1KiB"}});
    Program program;
    for (unsigned i = 0; i < 100; i++)
        program.push_back({Step::WriteBack, page(i)});
    ASSERT_TRUE(bench.run(program));
    EXPECT_EQ(bench["nvm_writes_data"], 100);
    EXPECT_EQ(bench["nvm_writes_counter"], 100 - 1024 / 64);
    EXPECT_EQ(bench["tree_updates"], 900);
}

TEST(Wpq, ASmallOneCostsAWholeLatencyForEachOfItsEntries)
{
    double stalls = 0;
    for (const unsigned entries : {8, 4, 2, 1}) {
        Bench bench("unordered",
                    ideal() +
                        Settings{{"wpq_entries", std::to_string(entries)}});
        ASSERT_TRUE(bench.run(stream(4000, 64, 1 << 20)));
        // An entry is held for the wire, the pad and the MAC.
        EXPECT_NEAR(bench.cycles() / 4000 * entries, 52 + 40 + 40, 2);
        EXPECT_GT(bench["stall_wpq_cycles"], stalls);
        stalls = bench["stall_wpq_cycles"];
    }
}

TEST(Overflow, ComesOnEvery128thWriteOfALine)
{
    for (const unsigned writes : {127, 128, 255, 256, 1000}) {
        Bench charged("pipeline", {});
        Bench free("pipeline", {{"charge_overflow", "false"}});
        ASSERT_TRUE(charged.run(stream(writes, 0, 1)));
        ASSERT_TRUE(free.run(stream(writes, 0, 1)));
        const unsigned overflows = writes / 128;
        EXPECT_EQ(charged["counter_overflows"], overflows);
        EXPECT_EQ(free["counter_overflows"], overflows);
        EXPECT_EQ(charged["nvm_reads_data"], 63 * overflows);
        EXPECT_EQ(charged["nvm_writes"], 3 * writes + (63 + 8) * overflows);
        EXPECT_EQ(free["nvm_writes"], 3 * writes);
        EXPECT_EQ(charged.cycles() > free.cycles(), overflows > 0);
    }
}

TEST(Overflow, ClearsTheOtherMinorsOfItsPageOnly)
{
    Bench same("sp", {});
    Bench apart("sp", {});
    ASSERT_TRUE(same.run(stream(256, 64, 128)));
    ASSERT_TRUE(apart.run(stream(256, PageBytes, page(2))));
    EXPECT_EQ(same["counter_overflows"], 1);
    EXPECT_EQ(apart["counter_overflows"], 2);
}

TEST(Config, RefusesTooFewLevelsAndResolvesAuto)
{
    ParamSet params = paramsWith({{"tree_levels", "auto"}});
    resolveParams(params);
    EXPECT_EQ(params.count("tree_levels"), 8);
    params.set("tree_levels", "7");
    EXPECT_THROW(resolveParams(params), InputError);
    EXPECT_THROW(Bench("sp", {{"mac_cache", "1000"}}), InputError);
    EXPECT_THROW(Bench("spp", {}), InputError);
    EXPECT_EQ(schemeName("Secure_WB"), "secure_wb");
}

} // anonymous namespace

} // namespace secnvm::nvmm::test
