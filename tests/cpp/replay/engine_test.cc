// The core, the caches and the run loop, against closed forms and naive
// models.

#include <gtest/gtest.h>

#include <cmath>
#include <list>
#include <set>

#include "mem/secure/base/errors.hh"
#include "mem/secure/base/random.hh"
#include "mem/secure/nvmm/observer.hh"
#include "mem/secure/nvmm/scheme.hh"
#include "replay/feeder.hh"
#include "replay/harness.hh"
#include "replay/machine.hh"

namespace secnvm::replay
{
namespace
{

const Settings Ideal = {{"device", "ideal"}};
const Settings TinyCaches = {{"l1", "1KiB"},  {"l1_ways", "1"},
                             {"l2", "1KiB"},  {"l2_ways", "2"},
                             {"llc", "3KiB"}, {"llc_ways", "2"}};
const std::vector<std::string> AllSchemes = {
    "insecure", "secure_wb", "unordered", "sp",
    "pipeline", "o3",        "coalescing"};

// Each cache twice, four L2XBar hops, and the SystemXBar's 8 and 2.
constexpr double MissCycles = 2 * (2 + 20 + 30) + 4 + 10;
constexpr double ResultCycles = 2;

Settings
operator+(Settings settings, const Settings &more)
{
    settings.insert(settings.end(), more.begin(), more.end());
    return settings;
}

// `count` accesses that cycle through `lines` lines.
Script
sweep(Op op, unsigned count, unsigned lines, uint32_t gap = 1,
      uint16_t dependence = 0)
{
    Script script;
    for (unsigned i = 0; i < count; i++)
        script.add(op, gap, Addr(i % lines) * LineBytes, 8, dependence);
    return script;
}

Script
randomScript(uint64_t seed, unsigned count, unsigned bytes)
{
    constexpr Op ops[] = {Op::Load,  Op::Load,  Op::Load,    Op::Load,
                          Op::Store, Op::Store, Op::Store,   Op::Store,
                          Op::Flush, Op::Fence, Op::Compute, Op::Mispredict};
    Random random(seed);
    Script script;
    for (unsigned i = 0; i < count; i++) {
        const Op op = ops[random.below(i / 500 % 2 ? 8 : std::size(ops))];
        const uint32_t gap = random.below(4);
        const Addr addr = random.below(bytes);
        const uint16_t size = 1 + random.below(random.chance(0.02) ? 300 : 8);
        const uint16_t dependence = random.chance(0.3) ? random.below(40) : 0;
        script.add(op, gap, addr, size, dependence,
                   random.chance(0.3) ? Record::Stack : 0);
    }
    return script;
}

template <typename Action>
std::string
inputErrorOf(const Action &action)
{
    try {
        action();
    } catch (const InputError &error) {
        return error.what();
    }
    return "no error";
}

#define EXPECT_REFUSED(statement, words)                                      \
    EXPECT_PRED_FORMAT2(testing::IsSubstring, words,                          \
                        inputErrorOf([&] { statement; }))

TEST(Core, ComputesAtTheLesserOfItsWidthAndTheTracesRate)
{
    const Script script = Script().add(Op::Compute, 12000);
    EXPECT_EQ(measure(script, {{"trace_ipc", "2"}}).at("cycles"), 6000);
    EXPECT_EQ(measure(script, {{"trace_ipc", "8"}, {"issue_width", "3"}})
                  .at("cycles"),
              4000);
}

TEST(Core, DependentLoadsPayTheLatencyOfTheLevelThatHoldsThem)
{
    const auto each = [](unsigned lines) {
        return measure(sweep(Op::Load, 2 * lines + 500, lines, 1, 1), Ideal,
                       region(0, 2 * lines, 0))
                       .at("cycles") /
                   500 -
               ResultCycles;
    };
    EXPECT_NEAR(each(16), 2, 0.1);
    EXPECT_NEAR(each(4096), 2 * (2 + 1) + 20, 0.1);
    EXPECT_NEAR(each(16384), 2 * (2 + 1 + 20 + 1) + 30, 0.1);
    EXPECT_NEAR(each(70000), MissCycles, 0.1);
}

TEST(Core, IndependentMissesOverlapUpToTheTightestLimit)
{
    const auto overlap = [](const Settings &settings, uint32_t gap) {
        const Settings fast = Ideal + Settings{{"trace_ipc", "8"}};
        return 2000 * MissCycles /
               measure(sweep(Op::Load, 2000, 2000, gap), fast + settings)
                   .at("cycles");
    };
    EXPECT_NEAR(overlap({{"mshrs", "1"}}, 1), 1, 0.01);
    EXPECT_NEAR(overlap({{"mshrs", "4"}}, 1), 4, 0.04);
    EXPECT_NEAR(overlap({{"load_queue", "8"}}, 1), 8, 0.2);
    EXPECT_NEAR(overlap({}, 64), 192.0 / 64, 0.1);
    EXPECT_NEAR(overlap({{"window", "64"}}, 64), 1, 0.03);
}

TEST(Core, LoadsOfALineOnItsWayWaitForTheOneFetch)
{
    const Metrics metrics = measure(Script()
                                        .add(Op::Load, 1, 0)
                                        .add(Op::Load, 1, 8)
                                        .add(Op::Load, 1, 4096, 8, 1),
                                    Ideal);
    EXPECT_EQ(metrics.at("nvm_reads"), 2);
    EXPECT_NEAR(metrics.at("cycles"), 2 * (MissCycles + ResultCycles), 2);
}

TEST(Core, DependenceCountsASplitLoadOnce)
{
    Script script;
    script.add(Op::Load, 1, 0)
        .add(Op::Load, 1, 4096 + 60)
        .add(Op::Load, 1, 8192, 8, 1)
        .add(Op::Load, 1, 12288 + 60)
        .add(Op::Load, 1, 16384, 8, 2);
    EXPECT_NEAR(measure(script, Ideal).at("cycles"),
                3 * (MissCycles + ResultCycles), 3);
}

TEST(Core, AMispredictCostsItsPenaltyAfterTheLoadThatItNeeds)
{
    const auto cycles = [](uint16_t dependence) {
        Script script;
        script.add(Op::Load, 0)
            .add(Op::Mispredict, 0, 0, 0, dependence)
            .add(Op::Compute, 150);
        return measure(script, Ideal + Settings{{"trace_ipc", "1"},
                                                {"mispredict_penalty", "30"}})
            .at("cycles");
    };
    EXPECT_EQ(cycles(0), 30 + 150);
    EXPECT_EQ(cycles(1), MissCycles + ResultCycles + 30 + 150);
}

TEST(Core, ALoadTakesItsBytesFromAStoreThatHoldsThemAll)
{
    const auto loading = [](uint16_t size) {
        Script script;
        script.add(Op::Store, 1, 0, 8)
            .add(Op::Load, 1, 0, size)
            .add(Op::Load, 1, 4096, 8, 1);
        return measure(script, Ideal);
    };
    EXPECT_LT(loading(8).at("cycles"), MissCycles + 10);
    EXPECT_GT(loading(16).at("cycles"), 2 * MissCycles);
}

TEST(StoreBuffer, HasOneStoreInFlight)
{
    EXPECT_NEAR(measure(sweep(Op::Store, 5001, 1), Ideal, region(0, 1, 0))
                    .at("cycles"),
                5000 * 2, 5);
    EXPECT_NEAR(measure(sweep(Op::Store, 500, 500), Ideal).at("cycles"),
                500 * MissCycles, 5);
}

TEST(StoreBuffer, EveryStoreOfAConflictPaysItsMiss)
{
    // Nine lines take turns in one set of L1, faster than the buffer drains.
    Script script;
    for (int i = 0; i < 909; i++)
        script.add(Op::Store, 1, Addr(i % 9) * 8192);
    const Settings settings = Ideal + Settings{{"page_map", "identity"}};
    EXPECT_NEAR(measure(script, settings, region(0, 9, 0)).at("cycles"),
                900 * (2 * (2 + 1) + 20), 5);
}

TEST(StoreBuffer, HidesMissesUntilItIsFull)
{
    Script script = sweep(Op::Store, 8, 8).add(Op::Compute, 9992);
    EXPECT_EQ(measure(script, Ideal).at("cycles"), std::ceil(10000 / 1.5));
    const Metrics small =
        measure(script, Ideal + Settings{{"store_buffer", "4"}});
    EXPECT_NEAR(small.at("core_store_buffer_cycles"), 4 * MissCycles, 5);
}

TEST(StoreBuffer, AddsNothingToTheRateOfTheScheme)
{
    for (const int latency : {20, 40, 80}) {
        const Settings settings =
            Ideal + Settings{{"ideal_metadata", "true"},
                             {"charge_overflow", "false"},
                             {"mac_latency", std::to_string(latency)}};
        const auto each = [&](const char *scheme) {
            return measure(sweep(Op::Store, 4008, 8), settings,
                           region(0, 8, 0, {scheme}))
                       .at("cycles") /
                   4000;
        };
        EXPECT_NEAR(each("sp"), 9 * latency, 0.2);
        EXPECT_NEAR(each("pipeline"), latency, 0.25);
    }
}

TEST(StoreBuffer, AFenceRetiresAfterTheStoresBeforeIt)
{
    Script script;
    script.add(Op::Store, 1).add(Op::Fence, 1).add(Op::Compute, 1000);
    const Metrics metrics =
        measure(script, Ideal + Settings{{"trace_ipc", "4"}});
    // O3 takes 7 cycles to issue and commit it.
    EXPECT_NEAR(metrics.at("core_fence_cycles"), MissCycles + 7 - 192.0 / 4,
                4);
}

TEST(Caches, AFlushWritesBackOnlyADirtyLineAndKeepsIt)
{
    Script script;
    script.add(Op::Store, 1, 8)
        .add(Op::Flush, 1, 16)
        .add(Op::Flush, 1, 16)
        .add(Op::Flush, 1, 4096)
        .add(Op::Load, 1, 0)
        .add(Op::Store, 1, 128);
    const Metrics metrics = measure(script);
    EXPECT_EQ(metrics.at("nvm_writes"), 1);
    EXPECT_EQ(metrics.at("nvm_reads"), 2);
    EXPECT_EQ(metrics.at("flushes"), 3);
}

TEST(Caches, AStreamWritesBackAllThatTheLlcCannotHold)
{
    for (const auto &[llc, lines] :
         {std::pair{"1MiB", 16384}, {"3MiB", 49152}}) {
        const Metrics metrics =
            measure(sweep(Op::Store, 90000, 90000),
                    Ideal + Settings{{"llc", llc}}, region(0, 80000, 0));
        EXPECT_EQ(metrics.at("nvm_writes"), 10000) << llc;
        EXPECT_EQ(measure(sweep(Op::Store, 2 * lines, lines),
                          Ideal + Settings{{"llc", llc}})
                      .at("nvm_writes"),
                  0)
            << llc;
    }
}

TEST(Caches, TagsAgreeWithAListForEachSet)
{
    constexpr unsigned Ways = 4;
    for (const unsigned sets : {1, 6, 8}) {
        TagArray tags(sets * Ways * LineBytes, Ways);
        std::vector<std::list<Addr>> lists(sets);
        std::set<Addr> dirty;
        Random random(sets);
        for (int i = 0; i < 20000; i++) {
            const Addr line =
                (random.below(24) + 4096 * random.below(2)) * LineBytes;
            const bool write = random.chance(0.3);
            std::list<Addr> &list = lists[line / LineBytes % sets];
            const bool held = std::count(list.begin(), list.end(), line) != 0;
            ASSERT_EQ(tags.touch(line, write), held);
            list.remove(line);
            list.push_front(line);
            std::optional<Addr> victim;
            if (list.size() > Ways) {
                if (dirty.erase(list.back()))
                    victim = list.back();
                list.pop_back();
            }
            if (!held) {
                ASSERT_EQ(tags.insert(line, write), victim);
            }
            if (write)
                dirty.insert(line);
        }
    }
}

TEST(PageMap, GivesEveryFrameOnceAndThenRefuses)
{
    for (const char *policy : {"first_touch", "random"}) {
        PageMap pages(
            paramsWith({{"capacity", "16MiB"}, {"page_map", policy}}), "w");
        std::set<Addr> frames;
        unsigned in_order = 0;
        for (Addr page = 0; page < 4096; page++) {
            const Addr addr = pages.translate((page << 32) + 5);
            ASSERT_EQ(addr % PageBytes, 5U);
            frames.insert(pageNumber(addr));
            in_order += pageNumber(addr) == page;
        }
        EXPECT_EQ(frames.size(), 4096U);
        EXPECT_EQ(*frames.rbegin(), 4095U);
        EXPECT_EQ(in_order > 10, policy == std::string("first_touch"));
        EXPECT_NO_THROW(pages.translate(0));
        EXPECT_REFUSED(pages.translate(PageBytes),
                       "footprint is larger than capacity=16MiB");
    }
}

TEST(PageMap, IdentityRefusesTheFirstBytePastCapacity)
{
    const Settings settings = {{"capacity", "16MiB"},
                               {"page_map", "identity"}};
    EXPECT_EQ(
        measure(Script().add(Op::Store, 1, 0xfffff8), settings).at("stores"),
        1);
    EXPECT_REFUSED(measure(Script().add(Op::Store, 1, 0xfffff9), settings),
                   "address 0x1000000 is past capacity=16MiB");
}

TEST(Run, RefusesAMachineThatCannotBeBuilt)
{
    EXPECT_REFUSED(paramsWith({{"llc", "3KiB"}}),
                   "llc must be a multiple of 2KiB");
    EXPECT_REFUSED(paramsWith({{"pcm_banks", "6"}}), "power of two");
    EXPECT_REFUSED(paramsWith({{"pcm_write_low", "90"}}), "pcm_write_high");
    EXPECT_REFUSED(paramsWith({{"device", "nvmain"}}), "nvmain_config");
}

TEST(Run, AnAccessBelongsToTheRegionOfItsInstruction)
{
    // Instructions 10, 20, ... 100 make two stores each.
    Script script;
    for (int i = 0; i < 10; i++)
        script.add(Op::Store, 10).add(Op::Store, 0, 64);
    script.batchSize = 3;
    for (const uint64_t skip : {0, 9, 10, 11}) {
        for (const uint64_t warmup : {0, 1, 10, 25}) {
            for (const uint64_t length : {1, 9, 10, 37, 500}) {
                const Metrics metrics =
                    measure(script, {}, region(skip, warmup, length, {"sp"}));
                const uint64_t first = skip + warmup;
                const uint64_t last = std::min<uint64_t>(first + length, 100);
                const uint64_t stores = 2 * (last / 10 - first / 10);
                ASSERT_EQ(metrics.at("instructions"), last - first);
                ASSERT_EQ(metrics.at("stores"), stores);
                ASSERT_EQ(metrics.at("root_updates"), stores);
            }
        }
    }
}

TEST(Run, WarmupFillsTheCachesAndSkipDoesNot)
{
    const Script script = sweep(Op::Load, 200, 100);
    EXPECT_EQ(measure(script, {}, region(0, 100, 0)).at("nvm_reads"), 0);
    EXPECT_EQ(measure(script, {}, region(100, 0, 0)).at("nvm_reads"), 100);
}

TEST(Run, RefusesATraceWithNothingToMeasure)
{
    const Script script = sweep(Op::Store, 100, 1);
    EXPECT_REFUSED(measure(script, {}, region(100, 0, 0)),
                   "ends after 100 instructions");
    EXPECT_REFUSED(measure(script, {}, region(60, 60, 5)), "warmup=60");
    EXPECT_REFUSED(measure(Script()), "empty");
}

TEST(Run, CountsATrillionInstructionsAndRefusesMore)
{
    Script script = sweep(Op::Store, 250, 1, 4000000000);
    EXPECT_NEAR(measure(script, {{"trace_ipc", "0.01"}}).at("cycles"), 1e14,
                10);
    EXPECT_REFUSED(measure(script.add(Op::Compute, 1)), "at most");
}

TEST(Run, AccessesNeedNoInstructions)
{
    Script script = sweep(Op::Store, 1000, 4, 0);
    for (int i = 0; i < 1000; i++)
        script.add(Op::Load, 0, Addr(i) * LineBytes);
    const Metrics metrics = measure(script, {}, region(0, 0, 0, {"sp"}));
    EXPECT_EQ(metrics.at("instructions"), 0);
    EXPECT_EQ(metrics.at("persists"), 1000);
    EXPECT_GE(metrics.at("cycles"), 1000 * 360);
}

TEST(Run, EndsWhenTheOpenEpochIsDurable)
{
    const Metrics metrics = measure(
        Script().add(Op::Store, 1).add(Op::Compute, 9999),
        Ideal + Settings{{"ideal_metadata", "true"}}, region(0, 0, 0, {"o3"}));
    EXPECT_EQ(metrics.at("persists"), 1);
    // The way to the WPQ, then nine levels of the tree.
    EXPECT_NEAR(metrics.at("core_drain_cycles"), 52 + 9 * 40, 2);
}

TEST(Run, ResultsDependOnNeitherThreadsNorBatchesNorCompany)
{
    const ParamSet params = paramsWith(TinyCaches);
    Script whole = randomScript(1, 40000, 1 << 14);
    RunOptions options = region(100, 5000, 0, AllSchemes);
    options.threads = 4;
    const std::vector<RunResult> together = run(whole, params, options);
    for (const size_t index : {1, 4, 6}) {
        Script script = randomScript(1, 40000, 1 << 14);
        script.batchSize = 77;
        options.threads = 1;
        options.schemes = {AllSchemes[index]};
        EXPECT_EQ(together[index].scheme, AllSchemes[index]);
        EXPECT_EQ(metricsOf(together[index]),
                  measure(script, TinyCaches, options));
    }
}

TEST(Run, ProgressMayStopIt)
{
    RunOptions options = region(0, 0, 0, AllSchemes);
    options.threads = 3;
    options.progress = [](uint64_t done) {
        if (done > 20000)
            throw RunError("stopped");
    };
    EXPECT_THROW(measure(sweep(Op::Load, 100000, 8), {}, options), RunError);
}

TEST(Run, RandomStreamsEndAndAccountForEveryCycleAndStore)
{
    const Settings tight = {{"wpq_entries", "1"},    {"ett_entries", "1"},
                            {"mshrs", "1"},          {"store_buffer", "2"},
                            {"load_queue", "2"},     {"window", "8"},
                            {"pcm_read_queue", "1"}, {"pcm_write_queue", "2"}};
    for (uint64_t seed = 0; seed < 24; seed++) {
        Random random(seed);
        Settings settings = TinyCaches;
        for (const auto &setting : tight) {
            if (random.chance(0.3))
                settings.push_back(setting);
        }
        settings.emplace_back("fence", seed % 2 ? "durable" : "buffered");
        settings.emplace_back("flush", seed % 3 ? "auto" : "explicit");

        Script script = randomScript(seed, 2000, 1 << (12 + seed % 5));
        uint64_t stores = 0;
        for (const Record &record : script.all.records) {
            if (record.op == Op::Store)
                stores += (record.addr + record.size - 1) / 64 -
                          record.addr / 64 + 1;
        }
        for (const RunResult &result :
             run(script, paramsWith(settings), region(0, 0, 0, AllSchemes))) {
            const Metrics metrics = metricsOf(result);
            double parts = 0;
            for (const std::string part :
                 {"busy", "load", "store_buffer", "fence", "branch", "drain"})
                parts += metrics.at("core_" + part + "_cycles");
            ASSERT_EQ(parts, metrics.at("cycles")) << seed;
            ASSERT_EQ(metrics.at("stores"), stores) << seed;
            if (result.scheme == "insecure") {
                ASSERT_EQ(metrics.at("nvm_reads"), metrics.at("llc_misses"));
                ASSERT_EQ(metrics.at("nvm_writes"),
                          metrics.at("llc_writebacks"));
            }
        }
    }
}

// It never finishes a persist.
const nvmm::SchemeRegistration<nvmm::Scheme>
    stuckScheme("stuck", "", {nvmm::Persistency::Strict});

TEST(Run, ReportsASchemeThatDeadlocks)
{
    RunOptions options = region(0, 0, 0, {"sp", "stuck"});
    options.threads = 2;
    // Stuck at the end of the run, and with the core held.
    for (const unsigned stores : {1, 1000})
        EXPECT_THROW(measure(sweep(Op::Store, stores, 1), {}, options),
                     RunError);
}

struct Recorder : nvmm::Observer
{
    void
    stored(unsigned, const nvmm::Store &store, bool) override
    {
        dirty.insert(lineOf(store.addr));
        if (store.data)
            bytes.emplace_back(store.data, store.data + store.size);
    }

    void
    wroteBack(Addr line, const uint8_t *) override
    {
        dirty.erase(line);
    }

    void
    watch(Script script, const Settings &settings)
    {
        const ParamSet params = paramsWith(settings);
        const RunOptions options;
        Feeder feeder(script, params, options);
        Machine machine("secure_wb", params, 4);
        machine.addObserver(*this);
        for (Chunk chunk; feeder.next(chunk);)
            machine.execute(chunk);
        machine.finish();
    }

    std::set<Addr> dirty;
    std::vector<std::string> bytes;
};

TEST(Model, SeesEachPartOfASplitStoreWithItsBytes)
{
    Script script;
    script.add(Op::Store, 1, 4096 - 3, 8, 0, Record::HasValue);
    script.all.values = {'a', 'b', 'c', 'd', 'e', 'f', 'g', 'h'};
    Recorder recorder;
    recorder.watch(script, {});
    EXPECT_EQ(recorder.bytes, (std::vector<std::string>{"abc", "defgh"}));
}

TEST(Model, SeesEveryStoreBeforeTheWriteBackThatCarriesIt)
{
    // The loads evict every line, some while their stores are still waiting.
    Script script = sweep(Op::Store, 32, 32);
    for (int i = 0; i < 400; i++)
        script.add(Op::Load, 1, Addr(64 + i) * LineBytes);
    Recorder recorder;
    recorder.watch(script, TinyCaches);
    EXPECT_EQ(recorder.dirty, std::set<Addr>());
}

} // anonymous namespace
} // namespace secnvm::replay
