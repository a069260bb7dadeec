// Anubis for a Bonsai tree against its closed forms.

#include <gtest/gtest.h>

#include "nvmm/bench.hh"

namespace secnvm::nvmm::test
{
namespace
{

// Reads 50 pages, and then writes 10 of them twice.
Program
readsAndWrites()
{
    Program program;
    for (unsigned i = 0; i < 50; i++)
        program.push_back({Step::Read, page(i)});
    const Program writes = writeBacks(20, PageBytes, page(10));
    program.insert(program.end(), writes.begin(), writes.end());
    return program;
}

TEST(Agit, ListsEachMissOrEachBlockThatBecomesDirty)
{
    Bench read("agit", {{"agit_mode", "read"}}), plus("agit", {});
    ASSERT_TRUE(read.run(readsAndWrites()) && plus.run(readsAndWrites()));
    // The counter blocks, their parents, and six nodes above those.
    EXPECT_EQ(read["nvm_writes_scheme"], 50 + 7 + 6);
    EXPECT_EQ(read["counter_cache_misses"] + read["bmt_cache_misses"], 63);
    EXPECT_EQ(plus["nvm_writes_scheme"], 10 + 2 + 6);
}

TEST(Agit, KeepsTheEntryOfABlockThatOsirisHasCleaned)
{
    Bench bench("agit", {});
    ASSERT_TRUE(bench.run(writeBacks(13, 0, 1, 2000)));
    EXPECT_EQ(bench["nvm_writes_counter"], 13 / 4);
    // The counter block and the seven nodes above it, once each.
    EXPECT_EQ(bench["nvm_writes_scheme"], 1 + 7);
}

TEST(Agit, RecoversInTheAbstractsTimeWhateverTheCapacity)
{
    for (const char *capacity : {"1GiB", "8TiB"}) {
        Bench bench("agit", crashing() + Settings{{"capacity", capacity},
                                                  {"macs", "ecc"},
                                                  {"counter_cache", "256KiB"},
                                                  {"bmt_cache", "256KiB"}});
        ASSERT_TRUE(bench.run(readsAndWrites()));
        EXPECT_EQ(bench["recovered"], bench["points"]);
        // The table, each counter block with its lines, each node's children,
        // and the top node. At 100 ns that is 0.03 s.
        EXPECT_NEAR(bench["recovery_reads"],
                    8192 / 8.0 + 4096 * (1 + 64 + 8) + 1, 10);
    }
}

TEST(Agit, BillsAFullTableAsItDoesAnEmptyOne)
{
    const Settings small =
        crashing() + Settings{{"counter_cache", "512"}, {"bmt_cache", "2KiB"}};
    Bench empty("agit", small), full("agit", small);
    ASSERT_TRUE(empty.run(Program{}));
    ASSERT_TRUE(full.run(writeBacks(100, PageBytes, page(100), 2000)));
    EXPECT_EQ(full["recovery_reads"], empty["recovery_reads"]);
}

} // anonymous namespace
} // namespace secnvm::nvmm::test
