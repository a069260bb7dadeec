// STAR against its closed forms.

#include <gtest/gtest.h>

#include "nvmm/bench.hh"

namespace secnvm::nvmm::test
{
namespace
{

TEST(Star, AddsOnlyItsBitmapsEvictionsToAWriteBackMemory)
{
    const Settings small{{"macs", "ecc"}, {"metadata_cache", "8KiB"}};
    Bench star("star", small), plain("sgx", small);
    const Program program = writeBacks(2000, 70016, 1 << 26, 2000);
    ASSERT_TRUE(star.run(program) && plain.run(program));
    EXPECT_GT(star["bitmap_misses"], 100);
    EXPECT_EQ(star["nvm_writes_scheme"], star["bitmap_misses"] - 16);
    EXPECT_EQ(star["nvm_writes"] - star["nvm_writes_scheme"],
              plain["nvm_writes"]);
}

TEST(Star, WritesANodeBeforeTenBitsCouldWrap)
{
    Bench bench("star", crashing());
    bench.device.readLatency = Cycles(500);
    ASSERT_TRUE(bench.run(writeBacks(3 * 1023 - 1, 0, 1)));
    EXPECT_EQ(bench["forced_writes"], 2);
    EXPECT_EQ(bench["nvm_writes"], 3 * 1023 - 1 + 2);
    EXPECT_EQ(bench["recovered"], bench["points"]);
}

// With one slot, each write-back pushes the other counter block out.
TEST(Star, DoesSoForTheNodesAboveToo)
{
    Bench bench("star", crashing() + Settings{{"counter_cache", "64"}});
    ASSERT_TRUE(bench.run(writeBacks(2 * 1100, PageBytes, page(2), 500)));
    EXPECT_EQ(bench["nvm_writes_tree"], 2);
    EXPECT_EQ(bench["recovered"], bench["points"]);
}

TEST(Star, BillsNoCounterBlockInTheWpq)
{
    Bench one("star", crashing() + Settings{{"wpq_entries", "1"}}),
        two("star", crashing() + Settings{{"wpq_entries", "2"}});
    ASSERT_TRUE(one.run(Program{}) && two.run(Program{}));
    // A line, its MAC and its address.
    EXPECT_EQ(two["persistent_bytes"] - one["persistent_bytes"], 64 + 8 + 8);
}

TEST(Star, HasABitForEachMetadataBlockAndReadsTenForEachSlot)
{
    for (const char *capacity : {"16GiB", "2TiB"}) {
        Bench bench("star", crashing() + Settings{{"capacity", capacity},
                                                  {"metadata_cache", "4MiB"}});
        ASSERT_TRUE(bench.run(writeBacks(50, 1088, 1 << 20)));
        EXPECT_NEAR((bench["counter_bytes"] + bench["tree_bytes"]) /
                        bench["scheme_bytes"],
                    512, 1.1);
        EXPECT_EQ(bench["recovered"], bench["points"]);
        // And a line for each layer of the bitmap.
        EXPECT_NEAR(bench["recovery_reads"], 10 * 65536, 5);
    }
}

} // anonymous namespace
} // namespace secnvm::nvmm::test
