// The dynamic forest, at 8 GiB: 8 levels, of which the top is always a root.

#include <gtest/gtest.h>

#include "nvmm/bench.hh"

namespace secnvm::nvmm::test
{
namespace
{

TEST(Dbmf, BringsARootDownALevelEachIntervalToAHotPage)
{
    Bench bench("dbmf", ideal() + Settings{{"wpq_entries", "1"}});
    ASSERT_TRUE(bench.run(stream(1000, 64, PageBytes)));
    EXPECT_EQ(bench["root_prunes"], 6);
    EXPECT_EQ(bench["root_merges"], 0);
    EXPECT_EQ(bench["tree_updates"],
              32 * (7 + 6 + 5 + 4 + 3 + 2) + (1000 - 6 * 32));
}

TEST(Dbmf, NeverHasMoreRootsThanFitAndRecoversAsTheyMove)
{
    struct Roots : Observer
    {
        void
        rootAdded(NodeLabel) override
        {
            most = std::max(most, ++now);
        }
        void
        rootDropped(NodeLabel, bool) override
        {
            now--;
        }
        unsigned now = 1, most = 1;
    };

    Program program;
    for (unsigned i = 0; i < 3000; i++)
        program.push_back({Step::Write, page(i / 300 * 150001, i % 64)});
    for (const unsigned room : {1, 2, 5}) {
        Bench bench("dbmf",
                    crashing() +
                        Settings{{"forest_bytes", std::to_string(64 * room)}});
        Roots roots;
        bench.memory.addObserver(roots);
        ASSERT_TRUE(bench.run(program));
        EXPECT_EQ(roots.most, room);
        EXPECT_EQ(bench["root_merges"] > 20, room > 1);
        EXPECT_EQ(bench["recovered"], bench["points"]);
    }
}

} // anonymous namespace
} // namespace secnvm::nvmm::test
