// Morphable Counters against the cases in their paper.

#include <gtest/gtest.h>

#include "nvmm/bench.hh"

namespace secnvm::nvmm::test
{
namespace
{

// The write, from 1, at which a block first overflows, or 0.
uint64_t
firstOverflow(const char *scheme, const std::vector<unsigned> &slots)
{
    const Organization parts(paramsFor(scheme, paramsWith({})));
    LineData block{};
    for (size_t i = 0; i < slots.size(); i++) {
        if (parts.counters->advance(block, Addr(slots[i]) * LineBytes))
            return i + 1;
    }
    return 0;
}

// One write to each of so many counters, and then many to the first.
std::vector<unsigned>
spreadThenHot(unsigned counters)
{
    std::vector<unsigned> slots(70000);
    for (unsigned slot = 0; slot < counters; slot++)
        slots[slot] = slot;
    return slots;
}

TEST(Morphable, OverflowsWhereItsPaperSays)
{
    EXPECT_EQ(firstOverflow("morphable", spreadThenHot(52)), 67);
    EXPECT_EQ(firstOverflow("morphable", spreadThenHot(1)), 1 << 16);
    EXPECT_EQ(firstOverflow("vault", spreadThenHot(1)), 64);
    // Dense: the eighth write of a line, while a neighbour has had none.
    std::vector<unsigned> dense = spreadThenHot(66);
    dense[1] = 66;
    EXPECT_EQ(firstOverflow("morphable", dense), 66 + 7);
}

TEST(Morphable, GivesEachNumberOfCountersItsWidth)
{
    for (const auto &[counters, bits] : {std::pair(16, 16),
                                         {17, 8},
                                         {32, 8},
                                         {33, 7},
                                         {36, 7},
                                         {37, 6},
                                         {42, 6},
                                         {43, 5},
                                         {51, 5},
                                         {52, 4},
                                         {64, 4}}) {
        EXPECT_EQ(firstOverflow("morphable", spreadThenHot(counters)),
                  counters - 1 + (1 << bits));
    }
}

TEST(Morphable, RebasesEvenWritesUntilItsBaseIsFull)
{
    std::vector<unsigned> slots(20000);
    for (size_t i = 0; i < slots.size(); i++)
        slots[i] = i % 128;
    // The base takes 7 at a time, up to 126, and the minors 7 more.
    EXPECT_EQ(firstOverflow("morphable", slots), (126 + 7) * 128 + 1);
}

TEST(Morphable, NeverRepeatsAValueAndChangesOnlyWhatItReports)
{
    const Organization parts(paramsFor("morphable", paramsWith({})));
    const CounterFormat &format = *parts.counters;
    Random random(1);
    LineData block{};
    std::map<unsigned, unsigned> overflows;
    for (unsigned i = 0, span = 128; i < 60000; i++) {
        span = i % 2000 ? span : 1 + random.below(200);
        const Addr line = (span > 128 ? i % 128 : random.below(span)) * 64;
        const LineData before = block;
        CounterFormat::Slots renewed{0, 0};
        if (format.advance(block, line))
            renewed = format.renewed(block, line);
        overflows[renewed.end - renewed.first]++;
        ASSERT_EQ(wordOf(block, NodeMacWord), 0);
        for (Addr slot = 0; slot < 128; slot++) {
            const uint64_t was = format.read(before, slot * 64).value();
            const uint64_t is = format.read(block, slot * 64).value();
            if (slot >= renewed.first && slot < renewed.end)
                ASSERT_GT(is, was);
            else
                ASSERT_EQ(is, was + (slot * 64 == line));
        }
    }
    EXPECT_GT(overflows[64], 10);
    EXPECT_GT(overflows[128], 10);
}

TEST(Morphable, ReencryptsOnlyTheHalfThatOverflowsAndSurvivesACrashAmidIt)
{
    Bench bench("pipeline", crashing() + Settings{{"counters", "morphable"},
                                                  {"crash_checks", "all"}});
    Program program = stream(70, LineBytes, page(2));
    program.insert(program.end(), 7, {Step::Write, page(1)});
    ASSERT_TRUE(bench.run(program));
    EXPECT_EQ(bench["counter_overflows"], 1);
    EXPECT_EQ(bench["reencryption_writes"], 63);
    EXPECT_EQ(bench["recovered"], bench["points"]);
}

} // anonymous namespace
} // namespace secnvm::nvmm::test
