// Anubis for a counter tree against its closed forms.

#include <gtest/gtest.h>

#include "nvmm/bench.hh"

namespace secnvm::nvmm::test
{
namespace
{

TEST(Asit, DoublesTheWritesOfAWriteBackMemory)
{
    const Settings small{{"macs", "ecc"}, {"metadata_cache", "8KiB"}};
    Bench asit("asit", small), plain("sgx", small);
    const Program program = writeBacks(2000, 1088, 1 << 20, 2000);
    ASSERT_TRUE(asit.run(program) && plain.run(program));
    EXPECT_GT(plain["nvm_writes_tree"], 100);
    // A change to the root needs no entry.
    EXPECT_EQ(asit["nvm_writes"],
              2 * plain["nvm_writes"] - plain["root_updates"]);
}

TEST(Asit, ReadsThreeBlocksForEachSlotWhateverTheCapacity)
{
    for (const char *capacity : {"1GiB", "2TiB"}) {
        Bench bench("asit", crashing() + Settings{{"capacity", capacity},
                                                  {"metadata_cache", "4MiB"}});
        ASSERT_TRUE(bench.run(writeBacks(50, 1088, 1 << 20)));
        EXPECT_EQ(bench["recovered"], bench["points"]);
        // At 100 ns, 0.02 s.
        EXPECT_EQ(bench["recovery_reads"], 3 * 65536);
        EXPECT_EQ(bench["recovery_writes"], 0);
    }
}

TEST(Asit, WaitsForTheFourLevelsOfItsTablesTree)
{
    Bench bench("asit", ideal() + Settings{{"metadata_cache", "256KiB"}});
    const Log log(bench);
    ASSERT_TRUE(bench.run(writeBacks(1, 0, 1)));
    EXPECT_EQ(log.latency(1), 4 * 40);
}

TEST(Asit, KeepsThatTreeBusyThoughCountersArriveOutOfOrder)
{
    Bench bench("asit", {});
    bench.device.jitter = 300;
    ASSERT_TRUE(bench.run(writeBacks(1000, 512, 1 << 20)));
    EXPECT_NEAR(bench.cycles() / 1000, 40, 1);
}

// The device takes the first line's entry, and then nothing for long.
TEST(Asit, PaysForDurableWritesThatWait)
{
    const Settings settings = crashing() + ideal();
    Bench fast("asit", settings), slow("asit", settings);
    slow.device.interval = Cycles(100000);
    const Program program = writeBacks(5, LineBytes, page(1), 1000);
    ASSERT_TRUE(fast.run(program) && slow.run(program));
    EXPECT_EQ(slow["persistent_bytes"] - fast["persistent_bytes"],
              4 * (64 + 8));
}

} // anonymous namespace
} // namespace secnvm::nvmm::test
