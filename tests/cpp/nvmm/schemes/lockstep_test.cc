// epoch_schedule=lockstep against its closed form.

#include <gtest/gtest.h>

#include "nvmm/bench.hh"

namespace secnvm::nvmm::test
{
namespace
{

// An epoch's n updates start a cycle apart on the pipelined unit. Free, that
// costs n - 1 cycles once; in lock step, at every level.
TEST(LockStep, WaitsForTheSlowestUpdateAtEachLevel)
{
    const auto cycles = [](const char *schedule, unsigned levels) {
        Bench bench(
            "o3", ideal() + Settings{{"epoch_schedule", schedule},
                                     {"tree_levels", std::to_string(levels)}});
        EXPECT_TRUE(bench.run(stream(20, 64, PageBytes)));
        return bench.cycles();
    };
    EXPECT_EQ(cycles("free", 19) - cycles("free", 9), 10 * 40);
    EXPECT_EQ(cycles("lockstep", 19) - cycles("lockstep", 9), 10 * (40 + 19));
}

} // anonymous namespace
} // namespace secnvm::nvmm::test
