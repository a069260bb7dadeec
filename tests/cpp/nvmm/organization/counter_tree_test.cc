// The counter tree and its formats against their closed forms.

#include <gtest/gtest.h>

#include "mem/secure/nvmm/content/persistence_domain.hh"
#include "nvmm/bench.hh"

namespace secnvm::nvmm::test
{
namespace
{

TEST(CounterTree, HasTheLevelsOfTheMorphablePaperAt16GiB)
{
    const auto levels = [](const char *scheme, const Settings &more) {
        const Organization parts(paramsFor(
            scheme, paramsWith(more + Settings{{"capacity", "16GiB"}})));
        std::vector<uint64_t> blocks;
        for (unsigned level = parts.layout.tree.levels(); level > 0; level--)
            blocks.push_back(parts.layout.tree.nodesAt(level));
        return blocks;
    };
    using Blocks = std::vector<uint64_t>;
    EXPECT_EQ(levels("sgx", {}), (Blocks{1 << 25, 1 << 22, 1 << 19, 1 << 16,
                                         8192, 1024, 128, 16, 2, 1}));
    EXPECT_EQ(levels("vault", {}),
              (Blocks{1 << 22, 1 << 17, 8192, 512, 32, 2, 1}));
    EXPECT_EQ(levels("sgx", {{"counters", "split"}}),
              (Blocks{1 << 22, 65536, 1024, 16, 1}));
    EXPECT_EQ(levels("morphable", {}), (Blocks{1 << 21, 16384, 128, 1}));
}

TEST(CounterTree, HasTheSizesOfTheMorphablePaperAt16GiB)
{
    const std::vector<std::tuple<std::string, Settings, double, double>> rows{
        {"sgx", {}, 2048, 292.6},
        {"vault", {}, 256, 8.5},
        {"sgx", {{"counters", "split"}}, 256, 4.1},
        {"morphable", {}, 128, 1},
        {"leaf", {}, 256, 36.6}};
    for (const auto &[scheme, more, counters, tree] : rows) {
        const Bench bench(scheme, more + Settings{{"capacity", "16GiB"}});
        EXPECT_EQ(bench["counter_bytes"] / (1 << 20), counters) << scheme;
        EXPECT_NEAR(bench["tree_bytes"] / (1 << 20), tree, 0.05) << scheme;
    }
}

TEST(CounterTree, TakesOneMacForAnEagerUpdateWhereABonsaiTreeTakesEachLevels)
{
    for (const auto &[tree, cycles] :
         {std::pair("counter", 40), {"bonsai", 9 * 40}}) {
        Bench bench("leaf", ideal() + Settings{{"tree", tree},
                                               {"counters", "monolithic"},
                                               {"cipher", "none"}});
        const Log log(bench);
        ASSERT_TRUE(bench.run(writeBacks(1, 0, 1)));
        EXPECT_EQ(log.latency(1), cycles);
    }
}

// Nine levels, as STAR's authors have, of which the top one is on chip.
TEST(CounterTree, RecoversOnlyIfItsWholePathPersistsInNineWrites)
{
    const Settings parts = crashing() + Settings{{"tree", "counter"},
                                                 {"counters", "monolithic"},
                                                 {"macs", "ecc"}};
    Bench strict("strict", parts), leaf("leaf", parts);
    const Program program = writeBacks(100, 1088, 1 << 20);
    ASSERT_TRUE(strict.run(program) && leaf.run(program));
    EXPECT_EQ(strict["nvm_writes"], 100 * 9);
    EXPECT_EQ(strict["recovered"], strict["points"]);
    EXPECT_EQ(leaf.memory.guarantee().recovers, Recovers::Never);
    EXPECT_EQ(leaf["tree_failures"], leaf["points"]);
}

// With one slot, each write-back pushes the other counter block out.
TEST(CounterTree, RewritesANodesChildrenAfter4096WritesOfOneUnderVault)
{
    const Settings settings{{"counter_cache", "64"}, {"functional", "true"}};
    Bench before("vault", settings), after("vault", settings);
    const auto program = [](unsigned rounds) {
        Program steps;
        for (unsigned i = 0; i < rounds; i++)
            steps.insert(steps.end(), {{Step::WriteBack, page(0, i % 64)},
                                       {Step::Wait, 3000},
                                       {Step::Read, page(1)},
                                       {Step::Wait, 3000}});
        return steps;
    };
    ASSERT_TRUE(before.run(program(4095)) && after.run(program(4096)));
    EXPECT_EQ(before["tree_overflows"], 0);
    EXPECT_EQ(after["tree_overflows"], 1);
    // The last round also fetches both blocks.
    EXPECT_EQ(after["nvm_reads_counter"] - before["nvm_reads_counter"],
              31 + 2);
    EXPECT_EQ(after["nvm_writes_counter"] - before["nvm_writes_counter"], 32);
    // Each sibling still verifies.
    Program reads;
    for (unsigned i = 0; i < 32; i++)
        reads.push_back({Step::Read, page(i)});
    EXPECT_TRUE(after.run(reads));
}

TEST(CounterTree, RaisesTheAlarmAtAnOlderCounterBlockWithItsOwnMac)
{
    Bench bench("sgx", {{"counter_cache", "64"}, {"functional", "true"}});
    const Program round{
        {Step::WriteBack, page(0)}, {Step::Wait, 3000}, {Step::Read, page(1)}};
    PersistenceDomain &nvm = *bench.memory.persistenceDomain();
    const Addr home = nvm.cipher.layout.counterAddr(0);
    ASSERT_TRUE(bench.run(round));
    const LineData older = nvm.read(home);
    ASSERT_TRUE(bench.run(round));
    nvm.write(home, older);
    // This line's counter is 0 in both, so only the tree can tell.
    EXPECT_THROW(bench.run(Program{{Step::Read, page(0, 1)}}), IntegrityError);
}

TEST(CounterTree, WarmsTheOverflowsOfAnEagerTree)
{
    const Settings eager{{"counters", "split"}, {"tree_update", "eager"}};
    Bench timed("sgx", eager), warmed("sgx", eager);
    ASSERT_TRUE(timed.run(writeBacks(128, LineBytes, PageBytes)));
    warmed.memory.beginWarming(0);
    for (unsigned i = 0; i < 128; i++)
        warmed.memory.warm({{{page(0, i % 64), WarmStep::WriteBack}}});
    // Each of the four levels above the counters, after every 64 writes.
    EXPECT_EQ(timed["tree_overflows"], 2 * 4);
    EXPECT_EQ(warmed["tree_overflows"], 2 * 4);
    EXPECT_EQ(warmed["nvm_writes"], timed["nvm_writes"]);
}

TEST(CounterTree, IsRefusedWhereItCannotWork)
{
    const Settings tree{{"tree", "counter"}};
    for (const char *scheme :
         {"o3", "unordered", "agit", "amnt", "strict", "eadr"})
        EXPECT_NE(refusalOf(scheme, tree).find("tree="), std::string::npos);
    EXPECT_NE(refusalOf("sgx", {{"counters", "none"}}), "");
    EXPECT_NE(refusalOf("star", {{"tree_update", "eager"}}), "");
}

TEST(Synergy, HasNoMacTrafficButAParityWriteForEachLine)
{
    Bench bench("synergy", {});
    ASSERT_TRUE(bench.run(writeBacks(100, 1088, 1 << 20)));
    EXPECT_EQ(bench["nvm_reads_mac"] + bench["nvm_writes_mac"], 0);
    EXPECT_EQ(bench["nvm_writes_scheme"], 100);
    EXPECT_EQ(bench["scheme_bytes"], 1 << 30);
}

} // anonymous namespace
} // namespace secnvm::nvmm::test
