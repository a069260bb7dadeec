// The plan of a sampled run and its weights, apart from any simulation.

#include <gtest/gtest.h>

#include <cmath>

#include "mem/secure/sampling/calibration.hh"
#include "mem/secure/sampling/window_plan.hh"

namespace secnvm::replay
{
namespace
{

using Column = Calibration::Column;

TEST(WindowPlan, EveryCellHasAWeightOfOneOnAverage)
{
    constexpr unsigned Cells = 400;
    constexpr unsigned Seeds = 20000;
    std::vector<double> mean(Cells);
    for (unsigned seed = 0; seed < Seeds; seed++) {
        WindowPlan plan(50, 100, 4000, {2}, seed);
        for (unsigned cell = 0; cell < Cells; cell++, plan.advance()) {
            if (plan.treatment() == Treatment::Window)
                mean[cell] += static_cast<double>(plan.weight()) / Seeds;
        }
    }
    // No weight is over 16, so a standard error is under 0.028.
    for (const double weight : mean)
        EXPECT_NEAR(weight, 1, 0.12);
}

TEST(WindowPlan, TheUsualLengthGetsAboutTheWindowsAskedFor)
{
    WindowPlan plan(1000, 1000000, 4000, {2}, 1);
    unsigned windows = 0;
    for (unsigned cell = 0; cell < 1000000; cell++, plan.advance())
        windows += plan.treatment() == Treatment::Window;
    EXPECT_GT(windows, 1000U);
    EXPECT_LT(windows, 1250U);
}

TEST(WindowPlan, ALeadGrowsUntilItHoldsEnoughStores)
{
    const auto longest_lead = [](uint64_t stores_in_a_cell) {
        WindowPlan plan(50, 100000, 4000, {2, 128, 4}, 1);
        unsigned longest = 0;
        unsigned lead = 0;
        for (unsigned cell = 0; cell < 100000; cell++) {
            lead = plan.treatment() == Treatment::Lead ? lead + 1 : 0;
            longest = std::max(longest, lead);
            plan.noteStores(stores_in_a_cell);
            plan.advance();
        }
        return longest;
    };
    EXPECT_EQ(longest_lead(0), 2U);
    EXPECT_EQ(longest_lead(400), 2U);
    EXPECT_EQ(longest_lead(32), 128U / 32);
    EXPECT_EQ(longest_lead(5), 5U * 2);
}

unsigned
nextLead(WindowPlan &plan)
{
    unsigned lead = 0;
    for (; plan.treatment() != Treatment::Window; plan.advance())
        lead += plan.treatment() == Treatment::Lead;
    plan.advance();
    return lead;
}

TEST(WindowPlan, AFlushLengthensOnlyTheNextLead)
{
    WindowPlan plan(50, 100000, 4000, {2}, 1);
    while (plan.weight() < 1000)
        nextLead(plan);
    plan.noteFlush();
    EXPECT_EQ(nextLead(plan), 5U * 2);
    EXPECT_EQ(nextLead(plan), 2U);
}

TEST(WindowPlan, ALullLengthensTheLeadWhileEarlierStoresMayBeQueued)
{
    WindowPlan plan(50, 100000, 4000, {2, 128, 4, 12}, 1);
    while (plan.weight() < 1000)
        nextLead(plan);
    plan.noteStores(400);
    EXPECT_EQ(nextLead(plan), 12U * 2);
    EXPECT_EQ(nextLead(plan), 2U);
}

TEST(WindowPlan, NoWindowFollowsWarmingWithoutItsLead)
{
    WindowPlan plan(50, 100, 4000, {3}, 1);
    unsigned detailed = 3;
    unsigned warmed = 0;
    for (unsigned cell = 0; cell < 10000; cell++, plan.advance()) {
        if (plan.treatment() == Treatment::Window) {
            EXPECT_GE(detailed, 3U);
        }
        const bool warm = plan.treatment() == Treatment::Warm;
        detailed = warm ? 0 : detailed + 1;
        warmed += warm;
    }
    EXPECT_GT(warmed, 8500U);
}

TEST(WindowPlan, ALargeSyncIsMeasuredWholeAndMovesNoOtherWindow)
{
    WindowPlan plain(50, 100, 4000, {2}, 1);
    WindowPlan synced(50, 100, 4000, {2}, 1);
    for (unsigned cell = 0; cell < 2000; cell++) {
        if (cell == 1000) {
            synced.measureSync(1488);
            // 192 units for each flush, and for 512 more.
            for (unsigned own = 0; own < 192 * 2000 / 4000; own++) {
                EXPECT_EQ(synced.treatment(), Treatment::Window);
                EXPECT_EQ(synced.weight(), 1U);
                synced.advance();
            }
        }
        EXPECT_EQ(synced.treatment(), plain.treatment());
        EXPECT_EQ(synced.weight(), plain.weight());
        EXPECT_EQ(synced.advance(), plain.advance());
    }
}

Column
draw(Random &random, size_t count)
{
    Column values(count);
    for (double &value : values)
        value = random.unit();
    return values;
}

TEST(Calibration, WhatFollowsFromMatchedCountsHasNoError)
{
    Random random(1);
    const Column stores = draw(random, 200);
    const Column misses = draw(random, 200);
    Calibration weights(Column(10.0, 200));
    weights.match(stores, 900);
    weights.match(misses, 1100);
    weights.match(stores + misses, 2000);
    const Column cycles = 360.0 * stores + 100.0 * misses;
    EXPECT_NEAR(weights.total(cycles), 360 * 900 + 100 * 1100, 1e-6);
    const Column errors = std::abs(weights.errors(cycles));
    EXPECT_LT(errors.max(), 1e-6);
}

TEST(Calibration, ACountThatOneWindowSawMovesNoWeight)
{
    Column rare(0.0, 100);
    rare[7] = 1;
    Calibration weights(Column(10.0, 100));
    weights.match(rare, 5000);
    EXPECT_EQ(weights.total(rare), 10);
}

TEST(Calibration, ARoughTotalIsMatchedOnlyWithinChance)
{
    // The standard error is the root of 100 x 10 x 9, which is 95.
    const Column ones(1.0, 100);
    Calibration weights(10.0 * ones);
    weights.match(ones, 1600, true);
    EXPECT_DOUBLE_EQ(weights.total(ones), 1000);
    weights.match(ones, 1400, true);
    EXPECT_NEAR(weights.total(ones), 1400, 1e-6);
}

TEST(Calibration, TheErrorsGiveTheSpreadOfRepeatedSamples)
{
    Random random(2);
    const Column stores = draw(random, 2000);
    const Column cycles = 5.0 * stores + draw(random, 2000);
    double seen = 0;
    double predicted = 0;
    for (unsigned trial = 0; trial < 1000; trial++) {
        std::valarray<size_t> chosen(100);
        for (size_t stratum = 0; stratum < 100; stratum++)
            chosen[stratum] = 20 * stratum + random.below(20);
        Calibration weights(Column(20.0, 100));
        weights.match(Column(1.0, 100), 2000);
        weights.match(stores[chosen], stores.sum());
        seen += std::pow(weights.total(cycles[chosen]) - cycles.sum(), 2);
        const Column errors = weights.errors(cycles[chosen]);
        predicted += (errors * errors).sum();
    }
    EXPECT_NEAR(predicted / seen, 1, 0.15);
}

} // anonymous namespace
} // namespace secnvm::replay
