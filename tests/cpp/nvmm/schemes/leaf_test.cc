// Leaf and strict persistence against their closed forms, at 8 GiB: 8 levels.

#include <gtest/gtest.h>

#include "nvmm/bench.hh"

namespace secnvm::nvmm::test
{
namespace
{

TEST(Leaf, MakesThreeWritesAWriteBackOrTwoWithTheMacInTheLine)
{
    for (const auto &[macs, writes] : {std::pair("separate", 3), {"ecc", 2}}) {
        Bench bench("leaf", {{"macs", macs}});
        ASSERT_TRUE(bench.run(writeBacks(100, 1088, 1 << 20)));
        EXPECT_EQ(bench["persists"], 100);
        EXPECT_EQ(bench["nvm_writes"], 100 * writes);
    }
}

TEST(Leaf, RecoversFromEveryCounterBlockAndASeventhAsManyNodes)
{
    Bench bench("leaf", crashing());
    ASSERT_TRUE(bench.run(writeBacks(10, 1088, 1 << 20)));
    EXPECT_EQ(bench["recovery_reads"], 1 << 21);
    EXPECT_EQ(bench["recovery_writes"], (1 << 21) / 7);
}

TEST(StrictPersistence, WritesEveryLevelAndRecoversAtOnce)
{
    Bench bench("strict", crashing());
    ASSERT_TRUE(bench.run(writeBacks(100, 1088, 1 << 20)));
    EXPECT_EQ(bench["nvm_writes"], 100 * (3 + 7));
    EXPECT_EQ(bench["recovered"], bench["points"]);
    EXPECT_EQ(bench["recovery_reads"], 1);
    EXPECT_EQ(bench["recovery_writes"], 0);
}

TEST(Leaf, AndStrictTakeTheOrderOfUpdatesThatIsSet)
{
    for (const char *scheme : {"leaf", "strict"}) {
        for (const auto &[order, cycles] :
             {std::pair("sequential", 8 * 40), {"pipelined", 40}}) {
            Bench bench(scheme, ideal() + Settings{{"update_order", order}});
            ASSERT_TRUE(bench.run(writeBacks(2000, 64, 1 << 20)));
            EXPECT_NEAR(bench.cycles() / 2000, cycles, 0.2) << scheme;
        }
    }
}

} // anonymous namespace
} // namespace secnvm::nvmm::test
