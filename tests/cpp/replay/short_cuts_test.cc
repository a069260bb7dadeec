// The host's short cuts change no result. An observer turns the model's off,
// and a core takes none for an access that is not marked as plain.

#include <gtest/gtest.h>

#include "mem/secure/nvmm/observer.hh"
#include "mem/secure/nvmm/schemes/sp.hh"
#include "replay/feeder.hh"
#include "replay/machine.hh"
#include "replay/scripts.hh"

namespace secnvm::replay
{
namespace
{

// Mostly hits on a few lines, in stretches with more or fewer misses and
// stores.
Script
programLike(uint64_t seed)
{
    Random random(seed);
    Script script;
    for (unsigned i = 0; i < 12000; i++) {
        const unsigned stretch = i / 1000;
        const bool far = random.chance(stretch % 3 * 0.04);
        const Addr addr = random.below(far ? 1 << 23 : 96) * 8;
        const uint32_t gap = random.below(stretch % 4 == 3 ? 40 : 4);
        const uint16_t dependence = random.below(2) * random.below(40);
        if (random.chance(0.003))
            script.add(random.chance(0.5) ? Op::Flush : Op::Fence, gap, addr);
        else if (random.chance(0.03))
            script.add(Op::Mispredict, gap, 0, 0, dependence);
        else if (random.chance(stretch % 2 ? 0.2 : 0.6))
            script.add(Op::Store, gap, addr, 8, 0, random.below(2));
        else
            script.add(Op::Load, gap, addr, 8, dependence);
    }
    return script;
}

Metrics
replay(const std::string &scheme, const ParamSet &params, Script script,
       bool short_cuts)
{
    const RunOptions options;
    Feeder feeder(script, params, options);
    Machine machine(scheme, params, 3);
    nvmm::Observer observer;
    if (!short_cuts)
        machine.addObserver(observer);
    for (Chunk chunk; feeder.next(chunk);) {
        for (Access &access : chunk.accesses)
            access.plain &= short_cuts;
        machine.execute(chunk);
    }
    return metricsOf(machine.finish());
}

class ShortCuts : public testing::TestWithParam<Settings>
{};

TEST_P(ShortCuts, ChangeNoMetric)
{
    const ParamSet params = paramsWith(GetParam());
    std::vector<std::string> schemes = AllSchemes;
    schemes.insert(schemes.end(), {"osiris", "agit", "asit", "star", "triad",
                                   "sbmf", "dbmf", "amnt", "eadr"});
    uint64_t seed = 0;
    for (const std::string &scheme : schemes) {
        const Script script = programLike(++seed);
        EXPECT_EQ(replay(scheme, params, script, true),
                  replay(scheme, params, script, false))
            << scheme;
    }
}

INSTANTIATE_TEST_SUITE_P(
    Machines, ShortCuts,
    testing::Values(Settings{}, Settings{{"ideal_metadata", "true"}},
                    TinyCaches + Settings{{"update_order", "sequential"},
                                          {"mac_latency", "0"},
                                          {"metadata_ways", "1"},
                                          {"bmt_cache", "2KiB"}},
                    TinyCaches + Settings{{"fence", "durable"}},
                    TinyCaches + Settings{{"bmt_cache", "2KiB"},
                                          {"page_map", "random"},
                                          {"persist_stack", "true"}},
                    TinyCaches + Settings{{"metadata_cache", "8KiB"},
                                          {"mac_latency", "2"},
                                          {"store_buffer", "3"},
                                          {"load_queue", "5"},
                                          {"window", "16"}}));

using nvmm::Persist;

// Counts its hook, and leaves all else to `sp`.
template <bool Skips>
class Wrapper : public nvmm::Scheme
{
  public:
    using OwnerOfSkippableHook = std::conditional_t<Skips, Wrapper, void>;

    explicit Wrapper(const nvmm::SchemeParts &parts)
        : Scheme(parts), inner(nvmm::findScheme("sp").create(parts)),
          calls(context.stats.counter({"scheme", "calls", "count", ""}))
    {}

    void
    admitted(Persist &persist) override
    {
        inner->admitted(persist);
    }
    void
    counterReady(Persist &persist) override
    {
        inner->counterReady(persist);
    }
    void
    gathered(Persist &persist) override
    {
        inner->gathered(persist);
    }
    void
    nodeUpdated(Persist &persist) override
    {
        calls++;
        inner->nodeUpdated(persist);
    }

  private:
    std::unique_ptr<Scheme> inner;
    uint64_t &calls;
};

const nvmm::SchemeRegistration<Wrapper<false>> hearsAll("hears_all", "", {});
const nvmm::SchemeRegistration<Wrapper<true>> skips("skips", "", {});

class Inherits : public nvmm::SequentialUpdates
{};
class Overrides : public Inherits
{
  public:
    void
    nodeUpdated(Persist &) override
    {}
};
class InheritsOverride : public Overrides
{};
class OverridesPrivately : public Inherits
{
    void
    nodeUpdated(Persist &) override
    {}
};
static_assert(nvmm::SkipsPlainSteps<Inherits> &&
              !nvmm::SkipsPlainSteps<Overrides> &&
              !nvmm::SkipsPlainSteps<InheritsOverride> &&
              !nvmm::SkipsPlainSteps<OverridesPrivately>);

TEST(PlainSteps, ReachTheHookUnlessTheOutermostSchemeWaivesThem)
{
    const auto calls = [](const char *scheme) {
        return replay(scheme, paramsWith({}), sweep(Op::Store, 100, 1), true)
            .at("calls");
    };
    // Nine levels. Only the first persist finds them clean.
    EXPECT_EQ(calls("hears_all"), 100 * 9);
    EXPECT_EQ(calls("skips"), 9 + 99);
}

} // anonymous namespace
} // namespace secnvm::replay
