// Wear counts, which widen as they grow.

#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "mem/secure/base/random.hh"
#include "mem/secure/device/wear.hh"

namespace secnvm
{
namespace
{

TEST(Wear, AgreesWithACountForEachLineAtEveryWrite)
{
    Stats stats;
    WearCounter wear(stats, "", "Writes", 1, [] { return 1.0; });
    Random random(1);
    for (const unsigned writes : {3000, 300000, 3000}) {
        std::map<Addr, uint64_t> counts;
        uint64_t most = 0;
        for (unsigned i = 0; i < writes; i++) {
            // One line comes from behind, and passes 16 bits. The others are
            // spread so widely that they push it out of the recent ones.
            const bool hot = i > 2000 && i % 3 == 0;
            const Addr line = (hot ? 127 : random.below(8000) * 3) * LineBytes;
            wear.add(line, BlockKind::Data);
            most = std::max(most, ++counts[line]);
            ASSERT_EQ(stats.value("wear_data"), most);
        }
        stats.reset();
    }
}

TEST(Wear, ALineKeepsItsCountWhileOthersAreWritten)
{
    Stats stats;
    WearCounter wear(stats, "", "Writes", 1, [] { return 1.0; });
    uint64_t total = 0;
    // The second stay takes it from one bit past sixteen.
    for (const unsigned writes : {1, 70000, 1}) {
        for (unsigned i = 0; i < writes; i++)
            wear.add(0, BlockKind::Data);
        total += writes;
        EXPECT_EQ(stats.value("wear_data"), total);
        for (Addr other = 1; other < 100000; other++)
            wear.add(other * LineBytes, BlockKind::Mac);
    }
    EXPECT_EQ(stats.value("wear_mac"), 3);
}

} // anonymous namespace
} // namespace secnvm
