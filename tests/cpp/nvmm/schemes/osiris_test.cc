// Osiris against its closed forms.

#include <gtest/gtest.h>

#include "mem/secure/nvmm/content/persistence_domain.hh"
#include "nvmm/bench.hh"

namespace secnvm::nvmm::test
{
namespace
{

TEST(Osiris, WritesACounterBlockForEveryNthWriteOfALine)
{
    for (const unsigned n : {1, 3, 4, 16}) {
        Bench bench("osiris",
                    crashing() + Settings{{"osiris_n", std::to_string(n)}});
        ASSERT_TRUE(bench.run(writeBacks(101, 0, 1)));
        EXPECT_EQ(bench["nvm_writes_counter"], 101 / n);
        EXPECT_EQ(bench["recovered"], bench["points"]);
    }
}

TEST(Osiris, NeedNotWriteABlockAgainThatHasJustPersisted)
{
    for (const unsigned writes : {4, 5}) {
        Bench bench("osiris", {{"counter_cache", "64"}});
        Program program = writeBacks(writes, 0, 1);
        program.insert(program.end(),
                       {{Step::Wait, 5000}, {Step::Read, page(1)}});
        ASSERT_TRUE(bench.run(program));
        EXPECT_EQ(bench["counter_cache_writebacks"], writes - 4);
    }
}

TEST(Osiris, LeavesTheStoredCounterLessThanNBehind)
{
    Bench bench("osiris", {{"functional", "true"}});
    const PersistenceDomain &nvm = *bench.memory.persistenceDomain();
    for (unsigned writes = 1; writes < 100; writes++) {
        ASSERT_TRUE(bench.run(writeBacks(1, 0, 1)));
        const LineData block = nvm.read(nvm.cipher.layout.counterAddr(0));
        EXPECT_EQ(writes - counterOf(block, 0).value(), writes % 4);
    }
}

TEST(Osiris, ReadsEveryLineToRecover)
{
    Bench bench("osiris", crashing() + Settings{{"macs", "ecc"}});
    ASSERT_TRUE(bench.run(writeBacks(3, 0, 1)));
    // And then every counter block, for the tree.
    EXPECT_NEAR(bench["recovery_reads"], (1 << 27) + (1 << 21), 2);
    EXPECT_EQ(bench["recovery_decryptions"], (1 << 27) + 3);
    EXPECT_NE(refusalOf("osiris", {{"macs", "none"}}), "");
}

} // anonymous namespace
} // namespace secnvm::nvmm::test
