// The PCM device, against closed forms of its timings.

#include <gtest/gtest.h>

#include "mem/secure/base/random.hh"
#include "replay/device/pcm_device.hh"
#include "replay/harness.hh"

namespace secnvm::replay
{
namespace
{

constexpr Addr Row = 8192;
// From a row to the next one of the same bank.
constexpr Addr NextRow = 32 * Row;

// Times are in nanoseconds.
struct Channel
{
    explicit Channel(const Settings &settings = {})
        : device(paramsWith(settings), events, stats)
    {
        device.onRetry([this] { refused = false; });
    }

    double
    now() const
    {
        return static_cast<double>(events.now().count()) / 4;
    }

    void
    send(Addr line, bool write = false)
    {
        const auto done = [this, line] { answers.push_back(line); };
        while (write ? !device.tryWrite(line, BlockKind::Data)
                     : !device.tryRead(line, BlockKind::Data, done)) {
            refusals++;
            for (refused = true; refused; events.runNext())
                ASSERT_FALSE(events.empty()) << "no retry";
        }
    }

    double
    readLatency(Addr line)
    {
        const double start = now();
        const size_t before = answers.size();
        send(line);
        while (answers.size() == before)
            events.runNext();
        return now() - start;
    }

    // The time a request of a stream that keeps the queue full.
    double
    interval(Addr stride, bool write)
    {
        for (Addr i = 0; i < 1000; i++)
            send(i * stride, write);
        const double start = now();
        for (Addr i = 1000; i < 5000; i++)
            send(i * stride, write);
        return (now() - start) / 4000;
    }

    EventQueue events;
    Stats stats;
    PcmDevice device;
    std::vector<Addr> answers;
    bool refused = false;
    unsigned refusals = 0;
};

// Frontend, backend, tCL and tBURST; then tRCD, and tRP.
constexpr double Hit = 10 + 10 + 12.5 + 5;
constexpr double Closed = Hit + 55;
constexpr double Conflict = Closed + 2.5;

TEST(Pcm, AReadsLatencyFollowsItsRowBuffer)
{
    Channel channel;
    EXPECT_EQ(channel.readLatency(0), Closed);
    EXPECT_EQ(channel.readLatency(64), Hit);
    EXPECT_EQ(channel.readLatency(NextRow), Conflict);
    EXPECT_EQ(channel.stats.value("pcm_row_hits"), 1);

    Channel closing(Settings{{"pcm_page_policy", "close"}});
    closing.readLatency(0);
    EXPECT_EQ(closing.readLatency(64), Closed);
}

TEST(Pcm, ARefreshClosesTheRows)
{
    Channel channel;
    channel.readLatency(0);
    channel.events.runUntil(Cycles(4 * 9000));
    EXPECT_EQ(channel.readLatency(64), Closed);
}

TEST(Pcm, StreamsRunAtTheRateOfTheirBottleneck)
{
    const Settings open = {{"pcm_max_row_accesses", "128"},
                           {"pcm_trefi", "1e9"}};
    EXPECT_NEAR(Channel(open).interval(64, false), 5, 0.15);
    // Four activations in tXAW, all in one rank.
    EXPECT_NEAR(Channel({{"pcm_ranks", "1"}, {"pcm_trefi", "1e9"}})
                    .interval(Row, false),
                50.0 / 4, 0.1);
    // One bank: tRCD, tRTP and tRP, or tRCD, tCL, tBURST, tWR and tRP.
    EXPECT_NEAR(Channel(open).interval(NextRow, false), 55 + 7.5 + 2.5, 0.1);
    EXPECT_NEAR(Channel(open).interval(NextRow, true),
                55 + 12.5 + 5 + 150 + 2.5, 0.1);
}

TEST(Pcm, ARowHitOvertakesAnOlderConflict)
{
    Channel channel;
    channel.readLatency(0);
    channel.send(NextRow);
    channel.send(64);
    channel.events.runAll();
    EXPECT_EQ(channel.answers, (std::vector<Addr>{0, 64, NextRow}));
}

TEST(Pcm, QueuedWritesMergeAndServeReads)
{
    Channel channel;
    for (int i = 0; i < 500; i++)
        channel.send(Addr(i % 4) * 64, true);
    EXPECT_EQ(channel.readLatency(128), 10);
    EXPECT_EQ(channel.stats.value("pcm_merged_writes"), 496);
    EXPECT_EQ(channel.stats.value("pcm_bank_writes"), 0);
}

TEST(Pcm, WritesDrainInABurstOncePastTheLowThreshold)
{
    Channel channel;
    for (Addr i = 0; i < 65; i++) {
        EXPECT_EQ(channel.stats.value("pcm_bank_writes"), 0);
        channel.send(i * 64, true);
        channel.events.runAll();
    }
    // Until the queue is more than 16 below the threshold of 64.
    EXPECT_EQ(channel.stats.value("pcm_bank_writes"), 65 - 47);
}

TEST(Pcm, EveryRefusalIsFollowedByARetryAndEveryReadIsAnswered)
{
    for (const char *policy :
         {"open", "open_adaptive", "close", "close_adaptive"}) {
        Channel channel({{"pcm_read_queue", "3"},
                         {"pcm_write_queue", "4"},
                         {"pcm_page_policy", policy},
                         {"pcm_address_map", "RoCoRaBaCh"}});
        Random random(1);
        std::vector<Addr> asked;
        for (int i = 0; i < 5000; i++) {
            const Addr line = random.below(1 << 14) * 64;
            const bool write = random.chance(0.5);
            channel.send(line, write);
            if (!write)
                asked.push_back(line);
        }
        channel.events.runAll();
        std::sort(asked.begin(), asked.end());
        std::sort(channel.answers.begin(), channel.answers.end());
        EXPECT_EQ(channel.answers, asked);
        EXPECT_GT(channel.refusals, 1000U);
    }
}

} // anonymous namespace
} // namespace secnvm::replay
