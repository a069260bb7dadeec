// What secure eADR's battery writes. tests/python/nvmm/test_eadr.py has its
// run time, which needs caches.

#include <gtest/gtest.h>

#include "nvmm/bench.hh"

namespace secnvm::nvmm::test
{
namespace
{

TEST(Eadr, DrainsEachDirtyLineWithItsMetadata)
{
    Bench bench("eadr", {{"functional", "true"},
                         {"crash_points", "1"},
                         {"crash_cycle", "100000"}});
    ASSERT_TRUE(bench.run(stream(65536, LineBytes, 4 << 20)));
    EXPECT_EQ(bench["nvm_writes"], 0);
    EXPECT_EQ(bench["recovered"], 1);
    EXPECT_EQ(bench["drain_lines"], 65536);
    // MAC blocks, counter blocks, and the seven levels above those.
    EXPECT_EQ(bench["drain_blocks"], 65536 + 8192 + 1024 + 128 + 16 + 2 + 4);
    // The lines alone are the published 47.09 mJ.
    EXPECT_NEAR(bench["drain_energy_nj"] * 65536 / bench["drain_blocks"],
                47.09e6, 0.01e6);
}

TEST(Eadr, HasOnlyMetadataLeftOfLinesThatWereEvicted)
{
    Bench bench("eadr", crashing());
    ASSERT_TRUE(bench.run(writeBacks(64, LineBytes, PageBytes, 2000)));
    EXPECT_EQ(bench["recovered"], bench["points"]);
    EXPECT_EQ(bench["drain_lines"], 1);
    EXPECT_EQ(bench["drain_blocks"], 1 + 8 + 1 + 7);
}

TEST(Eadr, SurvivesAnOverflowInTheRunOrInTheDrain)
{
    Bench bench("eadr", crashing() + Settings{{"crash_checks", "all"}});
    ASSERT_TRUE(bench.run(writeBacks(130, 0, 1, 500)));
    EXPECT_EQ(bench["counter_overflows"], 1);
    EXPECT_EQ(bench["drain_lines"], 64);
    EXPECT_EQ(bench["recovered"], bench["points"]);
}

} // anonymous namespace
} // namespace secnvm::nvmm::test
