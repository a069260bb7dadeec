// AMNT against its closed forms, at 8 GiB: 8 levels.

#include <gtest/gtest.h>

#include "nvmm/bench.hh"

namespace secnvm::nvmm::test
{
namespace
{

TEST(Amnt, MakesLeafsWritesInOneRegionAfterOneMove)
{
    for (const char *level : {"1", "3"}) {
        Bench bench("amnt", {{"amnt_level", level}});
        ASSERT_TRUE(bench.run(writeBacks(500, 1088, 1 << 20, 500)));
        EXPECT_EQ(bench["subtree_moves"], 1);
        EXPECT_EQ(bench["nvm_writes"], 500 * 3 + 64 * 7);
    }
}

TEST(Amnt, DividesLeafsRecoveryByEightForEachLevel)
{
    for (const unsigned level : {1, 2, 3, 4}) {
        Bench bench("amnt", crashing() + Settings{{"amnt_level",
                                                   std::to_string(level)}});
        ASSERT_TRUE(bench.run(writeBacks(100, 1088, 1 << 20)));
        EXPECT_EQ(bench["recovered"], bench["points"]);
        EXPECT_EQ(bench["recovery_reads"], 1 + (1 << 21 >> 3 * (level - 1)));
    }
}

TEST(Amnt, FindsOneUniformWriteInEightFastAtLevelTwo)
{
    Random random(1);
    Program program;
    for (unsigned i = 0; i < 20000; i++)
        program.push_back({Step::WriteBack, page(random.below(1 << 21))});
    Bench bench("amnt", {{"amnt_level", "2"}});
    ASSERT_TRUE(bench.run(program));
    EXPECT_NEAR(bench["subtree_persists"] / 20000, 1.0 / 8, 0.01);
}

TEST(Amnt, WritesTheOldSubtreeOutAsItMovesAndStaysOnATie)
{
    Program program;
    for (const auto &[here, there] : {std::pair(128, 0), {32, 32}, {31, 33}}) {
        for (int i = 0; i < there + here; i++)
            program.insert(
                program.end(),
                {{Step::WriteBack, page(i < there ? 1 << 20 : 0, i % 64)},
                 {Step::Wait, 1000}});
    }
    Bench bench("amnt", crashing());
    ASSERT_TRUE(bench.run(program));
    EXPECT_EQ(bench["subtree_moves"], 2);
    EXPECT_EQ(bench["subtree_persists"], 64 + 32 + 31);
    // The strict writes, and the one path that was dirty.
    EXPECT_EQ(bench["nvm_writes_tree"], (64 + 32 + 33) * 7 + 7);
    EXPECT_EQ(bench["recovered"], bench["points"]);
}

} // anonymous namespace
} // namespace secnvm::nvmm::test
