// Crashes at every point of seeded random runs, injected faults against the
// PLP paper's Tables I and II, and attacks on a running system.

#include <gtest/gtest.h>
#include <set>

#include "mem/secure/base/errors.hh"
#include "mem/secure/nvmm/crash/oracle.hh"
#include "mem/secure/nvmm/crash/recovery.hh"
#include "nvmm/bench.hh"

namespace secnvm::nvmm::test
{
namespace
{

Settings
crashing()
{
    return {{"functional", "true"}, {"crash_points", "all"}};
}

template <typename Check>
void
forCrashedRuns(const std::string &scheme, const Settings &fixed, unsigned runs,
               const Check &check)
{
    for (unsigned seed = 0; seed < runs; seed++) {
        SCOPED_TRACE(scheme + ", seed " + std::to_string(seed));
        RandomRun run(scheme, seed, crashing() + fixed);
        ASSERT_TRUE(run.bench.run(run.programs));
        check(run.bench);
    }
}

TEST(Crash, SoundSchemesRecoverAtEveryPoint)
{
    for (const char *scheme :
         {"sp", "pipeline", "triad", "o3", "coalescing"}) {
        double overflows = 0;
        forCrashedRuns(scheme, {{"epoch_commit", "atomic"}}, 24,
                       [&](const Bench &bench) {
                           EXPECT_GT(bench["points"], 20);
                           EXPECT_EQ(bench["recovered"], bench["points"])
                               << "checks " << bench["first_failing_checks"]
                               << " at cycle " << bench["first_failing_cycle"];
                           overflows += bench["counter_overflows"];
                       });
        EXPECT_GT(overflows, 0) << scheme;
    }
}

TEST(Crash, StreamingRecoversAtBoundariesAndLosesOnlyTheRootBetweenThem)
{
    for (const char *scheme : {"o3", "coalescing"}) {
        double between = 0;
        forCrashedRuns(scheme, {{"epoch_commit", "streaming"}}, 24,
                       [&](const Bench &bench) {
                           EXPECT_GT(bench["boundary_points"], 10);
                           EXPECT_EQ(bench["boundary_recovered"],
                                     bench["boundary_points"]);
                           EXPECT_EQ(bench["wrong_plaintext"] +
                                         bench["mac_failures"] +
                                         bench["order_violations"],
                                     0);
                           between += bench["tree_failures"];
                       });
        EXPECT_GT(between, 0);
    }
}

TEST(Crash, UnorderedAndSecureWbAreCaught)
{
    forCrashedRuns("unordered", {{"mac_latency", "40"}}, 8,
                   [](const Bench &bench) {
                       EXPECT_GT(bench["tree_failures"], 0);
                       EXPECT_EQ(bench["mac_failures"], 0);
                   });
    forCrashedRuns("secure_wb", {}, 8, [](const Bench &bench) {
        EXPECT_GT(bench["tree_failures"], 0);
        EXPECT_GT(bench["mac_failures"], 0);
    });
    Bench cached("secure_wb", crashing());
    ASSERT_TRUE(cached.run(stream(3, 64, 4096)));
    EXPECT_EQ(cached["wrong_plaintext"], 1);
}

TEST(Crash, ContentChangesNoStatistic)
{
    for (const std::string &scheme : allSchemes()) {
        for (unsigned seed = 100; seed < 104; seed++) {
            RandomRun plain(scheme, seed, {});
            RandomRun real(scheme, seed, crashing());
            ASSERT_TRUE(plain.bench.run(plain.programs));
            ASSERT_TRUE(real.bench.run(real.programs));
            EXPECT_EQ(real.bench.cycles(), plain.bench.cycles());
            for (const Stat &stat : plain.bench.stats.all())
                EXPECT_EQ(real.bench[stat.name], stat.value()) << stat.name;
        }
    }
}

TEST(Crash, AnEpochThatOutgrowsTheWpqIsLoggedOnce)
{
    Bench bench("o3", crashing() + Settings{{"epoch_commit", "atomic"},
                                            {"epoch_size", "0"},
                                            {"wpq_entries", "4"}});
    ASSERT_TRUE(bench.run(stream(20, PageBytes, page(20))));
    // Sixteen tuples of three blocks. Each writes a header, and four of them
    // cross into a second frame of eight.
    EXPECT_EQ(bench["nvm_writes_scheme"], 16 * 3 + 16 + 4);
    EXPECT_EQ(bench["recovered"], bench["points"]);
    EXPECT_EQ(bench["recovery_reads"], (8ULL << 30) / 4096 + 48 + 6);
}

// In the order wrong plaintext, MAC, tree and order, for 100 persists.
using Counts = std::vector<double>;

Counts
failuresOf(const char *fault)
{
    Bench bench("pipeline", crashing() + Settings{{"fault", fault}});
    EXPECT_TRUE(bench.run(stream(100, 1088, 1 << 15)));
    EXPECT_EQ(bench["points"], 100);
    return {bench["wrong_plaintext"], bench["mac_failures"],
            bench["tree_failures"], bench["order_violations"]};
}

TEST(Faults, GiveTableOne)
{
    EXPECT_EQ(failuresOf("none"), (Counts{0, 0, 0, 0}));
    EXPECT_EQ(failuresOf("drop_root"), (Counts{0, 0, 100, 0}));
    EXPECT_EQ(failuresOf("drop_mac"), (Counts{0, 100, 0, 0}));
    EXPECT_EQ(failuresOf("drop_counter"), (Counts{100, 100, 100, 0}));
    EXPECT_EQ(failuresOf("drop_data"), (Counts{100, 100, 0, 0}));
}

// The first persist has none to be reordered with.
TEST(Faults, GiveTableTwo)
{
    EXPECT_EQ(failuresOf("reorder_counter"), (Counts{99, 99, 99, 0}));
    EXPECT_EQ(failuresOf("reorder_mac"), (Counts{0, 99, 0, 0}));
    EXPECT_EQ(failuresOf("reorder_root"), (Counts{0, 0, 99, 0}));
}

TEST(Faults, AttacksAreFoundByRecoveryAndByTheNextRead)
{
    EXPECT_EQ(failuresOf("spoof"), (Counts{100, 100, 0, 0}));
    EXPECT_EQ(failuresOf("splice"), (Counts{100, 100, 0, 0}));
    // An old tuple is sound in itself, so only the tree can tell.
    EXPECT_EQ(failuresOf("replay"), (Counts{100, 0, 100, 0}));
    for (const char *fault : {"spoof", "splice", "replay"}) {
        for (const char *scheme : {"secure_wb", "sp", "coalescing"}) {
            RandomRun run(scheme, 1,
                          {{"functional", "true"}, {"fault", fault}});
            EXPECT_THROW(run.bench.run(run.programs), RunError) << fault;
        }
    }
}

TEST(Content, AReplayOfAllOfNvmIsCaughtByTheTree)
{
    Bench bench("sp", {{"functional", "true"},
                       {"counter_cache", "64"},
                       {"mac_cache", "64"},
                       {"bmt_cache", "64"}});
    PersistenceDomain &nvm = *bench.memory.persistenceDomain();
    const Program write = {
        {Step::Write, 0}, {Step::Wait, 9000}, {Step::Read, page(1 << 20)}};
    ASSERT_TRUE(bench.run(write));
    const FlatMap<LineData> old = nvm.written();
    ASSERT_TRUE(bench.run(write));
    old.forEach(
        [&](Addr addr, const LineData &block) { nvm.write(addr, block); });
    try {
        bench.run(Program{{Step::Read, 0}});
        FAIL() << "no alarm";
    } catch (const RunError &error) {
        EXPECT_NE(std::string(error.what()).find("tree node"),
                  std::string::npos)
            << error.what();
    }
}

TEST(Content, MemoryHoldsCiphertextThatNeverRepeatsAndReadsDecryptIt)
{
    Bench bench("pipeline", {{"functional", "true"}});
    const LineData text = {'s', 'e', 'c', 'r', 'e', 't'};
    std::set<LineData> seen = {text};
    // Past two overflows.
    for (unsigned write = 0; write < 300; write++) {
        ASSERT_TRUE(
            bench.memory.store(0, {page(3), LineBytes, false, text.data()}));
        bench.events.runAll();
        ASSERT_TRUE(
            seen.insert(bench.memory.persistenceDomain()->read(page(3)))
                .second);
    }
    LineData got{};
    bench.memory.read(page(3), [&bench, &got] {
        std::copy_n(bench.memory.deliveredLine(), LineBytes, got.begin());
    });
    bench.events.runAll();
    EXPECT_EQ(got, text);
}

// A recovery that has seen every earlier image must say what a new one says.
TEST(Recovery, RemembersNothingThatChangesItsResult)
{
    struct Comparison : Observer
    {
        explicit Comparison(Bench &bench)
            : bench(bench), nvm(*bench.memory.persistenceDomain())
        {
            nvm.onWrite = [this](Addr addr) { running.noteWrite(addr); };
        }

        void
        drained(const Persist &persist) override
        {
            const CrashImage image(nvm, bench.params);
            running.run(image);
            if (persist.id % 16 != 0)
                return;
            std::map<Addr, LineData> fresh_lines;
            Recovery fresh(true, [&](Addr line, const LineData &text) {
                fresh_lines[line] = text;
            });
            image.forEachWritten([&](Addr addr) { fresh.noteWrite(addr); });
            fresh.run(image);
            EXPECT_EQ(running.treeVerifies(), fresh.treeVerifies());
            EXPECT_EQ(running.badMac(), fresh.badMac());
            for (const auto &[line, text] : lines)
                EXPECT_EQ(text, fresh_lines[line]);
            compared++;
        }

        Bench &bench;
        PersistenceDomain &nvm;
        std::map<Addr, LineData> lines;
        Recovery running{true, [this](Addr line, const LineData &text) {
                             lines[line] = text;
                         }};
        unsigned compared = 0;
    };
    for (const char *scheme : {"sp", "unordered", "secure_wb"}) {
        RandomRun run(scheme, 0, {{"functional", "true"}});
        Comparison comparison(run.bench);
        run.bench.memory.addObserver(comparison);
        ASSERT_TRUE(run.bench.run(run.programs));
        EXPECT_GT(comparison.compared, 10);
    }
}

// Three lines of one byte with few values, so that values often return.
TEST(Oracle, AgreesWithTryingEveryPrefix)
{
    Random random(5);
    unsigned legal = 0;
    for (unsigned trial = 0; trial < 3000; trial++) {
        Oracle oracle(Oracle::Order::Stores, false);
        std::vector<std::array<uint8_t, 3>> prefixes(1);
        const uint64_t durable = random.below(5);
        for (uint64_t id = 1; id <= 8; id++) {
            const Addr line = random.below(3);
            prefixes.push_back(prefixes.back());
            uint8_t &value = prefixes.back()[line] = random.below(3);
            oracle.store(0, line * 64, &value, 1, true);
            oracle.capture(line * 64, id, 0);
            if (id <= durable)
                oracle.persistDurable(line * 64, id);
        }
        std::array<uint8_t, 3> found{};
        for (Addr line = 0; line < 3; line++)
            oracle.recovered(line * 64, {found[line] = random.below(3)});
        const bool expected =
            std::find(prefixes.begin() + static_cast<ptrdiff_t>(durable),
                      prefixes.end(), found) != prefixes.end();
        const Oracle::Judgement judgement = oracle.judge();
        ASSERT_EQ(!judgement.wrongLine && !judgement.laggingLine, expected)
            << trial;
        legal += expected;
    }
    EXPECT_GT(legal, 200);
}

TEST(Oracle, AllowsPartOfOneEpochOnlyWhereThatIsThePromise)
{
    // Lines 0 and 1 are written in epoch 1, and line 2 in epoch 2.
    const auto legal = [](Oracle::Order order, unsigned present,
                          uint64_t complete) {
        Oracle oracle(order, false);
        const uint8_t one = 1;
        for (Addr line = 0; line < 3; line++) {
            oracle.store(0, line * 64, &one, 1, true);
            oracle.capture(line * 64, line + 1, line / 2 + 1);
            if (line > 0)
                oracle.closeEpoch(0, line);
            oracle.recovered(line * 64,
                             {static_cast<uint8_t>(present >> line & 1)});
        }
        oracle.epochComplete(complete);
        const Oracle::Judgement judgement = oracle.judge();
        return !judgement.wrongLine && !judgement.laggingLine;
    };
    for (unsigned present = 0; present < 8; present++) {
        EXPECT_EQ(legal(Oracle::Order::Epochs, present, 0),
                  present <= 3 || present == 7);
        EXPECT_EQ(legal(Oracle::Order::Epochs, present, 1),
                  present == 3 || present == 7);
        EXPECT_EQ(legal(Oracle::Order::WholeEpochs, present, 0),
                  present == 0 || present == 3 || present == 7);
    }
}

TEST(Crash, ASampleHasItsSizeAndAChosenCycleRepeatsAFailure)
{
    const Program program = stream(2000, 1088, 1 << 18);
    Bench sampled("unordered", crashing() + Settings{{"crash_points", "50"}});
    ASSERT_TRUE(sampled.run(program));
    EXPECT_EQ(sampled["points"], 50);
    const auto cycle = static_cast<uint64_t>(sampled["first_failing_cycle"]);
    for (const uint64_t at : {cycle - 1, cycle}) {
        Bench again("unordered", crashing() + Settings{{"crash_cycle",
                                                        std::to_string(at)}});
        ASSERT_TRUE(again.run(program));
        EXPECT_EQ(again["points"], 1);
        EXPECT_EQ(again["tree_failures"], at == cycle);
    }
}

TEST(Cost, MatchesThePaperAndTriadTradesWritesForRecovery)
{
    Bench o3("o3", crashing());
    ASSERT_TRUE(o3.run(stream(1, 0, 1)));
    EXPECT_EQ(o3["ptt_bytes"], 616);
    EXPECT_EQ(o3["ett_bits"], 48);
    for (unsigned levels = 0; levels < 4; levels++) {
        Bench triad("triad", crashing() + Settings{{"triad_levels",
                                                    std::to_string(levels)}});
        ASSERT_TRUE(triad.run(stream(100, 64, 1 << 20)));
        EXPECT_EQ(triad["nvm_writes"], 100 * (3 + levels));
        EXPECT_EQ(triad["recovery_reads"], (1 << 21) >> 3 * levels);
    }
}

} // anonymous namespace

} // namespace secnvm::nvmm::test
