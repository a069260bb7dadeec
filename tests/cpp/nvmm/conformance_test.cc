// Holds every registered scheme to the guarantee that it declares, with its
// own parts and with seeded choices among all that are registered.

#include <cstdlib>
#include <gtest/gtest.h>
#include <set>

#include "nvmm/bench.hh"

namespace secnvm::nvmm::test
{
namespace
{

// Sets about half of the parameters that choose something.
Settings
randomParts(const std::string &scheme, uint64_t seed)
{
    Random random(mix64(seed) + scheme.size());
    const auto pick = [&](const std::vector<std::string> &values) {
        return values[random.below(values.size())];
    };
    Settings settings;
    do {
        settings = {{"tree_levels", "auto"},
                    {"metadata_cache", pick({"separate", "64", "1K"})},
                    {"update_order", pick({"pipelined", "sequential"})},
                    {"forest_bytes", pick({"64", "192", "4K", "16M"})}};
        for (const ParamSpec &spec : paramSpecs()) {
            if (spec.byScheme && spec.kind == ParamKind::Choice &&
                random.chance(0.5))
                settings.emplace_back(spec.name, pick(spec.words));
        }
    } while (!refusalOf(scheme, settings).empty());
    return settings;
}

std::string
describe(const Settings &settings, unsigned seed)
{
    std::string text = "seed " + std::to_string(seed);
    for (const auto &[name, value] : settings)
        text += " " + name + "=" + value;
    return text;
}

class Conformance : public testing::TestWithParam<std::string>
{
  protected:
    static void
    expectKept(const Bench &bench)
    {
        EXPECT_GT(bench["points"], 20);
        const Recovers promise = bench.memory.guarantee().recovers;
        if (promise == Recovers::AtAnyCycle) {
            EXPECT_EQ(bench["recovered"], bench["points"])
                << "checks " << bench["first_failing_checks"] << " at cycle "
                << bench["first_failing_cycle"];
        }
        if (promise == Recovers::AtBoundaries) {
            EXPECT_GT(bench["boundary_points"], 10);
        }
        if (promise != Recovers::Never) {
            EXPECT_EQ(bench["boundary_recovered"], bench["boundary_points"]);
        }
    }

    // These do work at each point that grows with the footprint, or differ
    // from another only in their parts. Set
    // SECNVM_ALL_SEEDS=1 after a change to one.
    unsigned
    seeds(unsigned usual) const
    {
        const std::set<std::string> slow{"osiris", "agit",      "asit",
                                         "star",   "eadr",      "sgx",
                                         "vault",  "morphable", "synergy"};
        return slow.count(scheme) && !std::getenv("SECNVM_ALL_SEEDS")
                   ? 1 + usual / 8
                   : usual;
    }

    const std::string scheme = GetParam();
};

TEST_P(Conformance, RecoversAsItPromisesAndPromisesNoLess)
{
    double failures = 0, overflows = 0;
    bool modest = false;
    for (unsigned seed = 0; seed < seeds(24); seed++) {
        // Write-backs alone are too few to overflow a counter.
        const Settings domain =
            seed % 3 ? Settings{{"persist_on", "store"}} : Settings();
        SCOPED_TRACE(describe(domain, seed));
        RandomRun run(scheme, seed, crashing() + domain);
        ASSERT_TRUE(run.bench.run(run.programs));
        expectKept(run.bench);
        modest |=
            run.bench.memory.guarantee().recovers != Recovers::AtAnyCycle;
        failures += run.bench["points"] - run.bench["recovered"];
        overflows += run.bench["counter_overflows"];
    }
    EXPECT_EQ(failures > 0, modest);
    const ParamSet own = paramsFor(scheme, paramsWith({}));
    if (own.is("counters", "split") &&
        Schemes::find("scheme", scheme).traits.persistency !=
            Persistency::None) {
        EXPECT_GT(overflows, 0);
    }
}

// A run with real content also ends in an alarm if a block is ever wrong.
TEST_P(Conformance, RecoversAsItPromisesWithAnyParts)
{
    for (unsigned seed = 0; seed < seeds(40); seed++) {
        const Settings parts = randomParts(scheme, seed);
        SCOPED_TRACE(describe(parts, seed));
        RandomRun run(scheme, seed, crashing() + parts);
        ASSERT_TRUE(run.bench.run(run.programs));
        expectKept(run.bench);
    }
}

TEST_P(Conformance, SurvivesAttacksASecondCrashAndRunningOn)
{
    for (unsigned seed = 200; seed < 200 + seeds(6); seed++) {
        const Settings settings = randomParts(scheme, seed) + crashing() +
                                  Settings{{"epoch_commit", "atomic"}};
        SCOPED_TRACE(describe(settings, seed));
        RandomRun run(scheme, seed,
                      settings + Settings{{"crash_checks", "all"}});
        ASSERT_TRUE(run.bench.run(run.programs));
        expectKept(run.bench);
        EXPECT_EQ(run.bench["resumes"] > 0,
                  run.bench.memory.guarantee().recovers != Recovers::Never);
    }
}

TEST_P(Conformance, ContentChangesNoStatistic)
{
    for (unsigned seed = 100; seed < 100 + seeds(8); seed++) {
        const Settings parts =
            seed % 2 ? randomParts(scheme, seed) : Settings();
        SCOPED_TRACE(describe(parts, seed));
        RandomRun plain(scheme, seed, parts);
        RandomRun real(scheme, seed, parts + crashing());
        ASSERT_TRUE(plain.bench.run(plain.programs));
        ASSERT_TRUE(real.bench.run(real.programs));
        EXPECT_EQ(real.bench.cycles(), plain.bench.cycles());
        for (const Stat &stat : plain.bench.stats.all())
            EXPECT_EQ(real.bench[stat.name], stat.value()) << stat.name;
    }
}

TEST_P(Conformance, DetectsTheAttacksThatItPromisesTo)
{
    for (unsigned seed = 0; seed < 6; seed++) {
        const Settings parts = seed ? randomParts(scheme, seed) : Settings();
        const auto promised =
            guaranteeOf(scheme, paramsWith(parts)).attackNames();
        for (const std::string fault : {"spoof", "splice", "replay"}) {
            SCOPED_TRACE(fault + ", " + describe(parts, seed));
            RandomRun run(
                scheme, seed,
                parts + Settings{{"functional", "true"}, {"fault", fault}});
            if (std::count(promised.begin(), promised.end(), fault)) {
                EXPECT_THROW(run.bench.run(run.programs), RunError);
            } else if (parts.empty()) {
                EXPECT_TRUE(run.bench.run(run.programs));
            }
        }
    }
}

// The schemes have registered by the time that GoogleTest asks.
INSTANTIATE_TEST_SUITE_P(Every, Conformance, testing::ValuesIn(allSchemes()),
                         [](const auto &named) { return named.param; });

} // anonymous namespace
} // namespace secnvm::nvmm::test
