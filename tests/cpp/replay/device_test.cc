// The PCM device, against closed forms of its timings.

#include <gtest/gtest.h>

#include "mem/secure/base/random.hh"
#include "replay/device/pcm_channels.hh"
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
        : device(makePcm(paramsWith(settings), events, stats))
    {
        device->onRetry([this] { refused = false; });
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
        while (write ? !device->tryWrite(line, BlockKind::Data)
                     : !device->tryRead(line, BlockKind::Data, done)) {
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
    std::unique_ptr<MemoryDevice> device;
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
    for (const auto &[policy, channels] : {std::pair{"open", "1"},
                                           {"open_adaptive", "1"},
                                           {"close", "1"},
                                           {"close_adaptive", "1"},
                                           {"open_adaptive", "2"}}) {
        Channel channel({{"pcm_read_queue", "3"},
                         {"pcm_write_queue", "4"},
                         {"pcm_page_policy", policy},
                         {"channels", channels},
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

TEST(PcmChannels, ARowHoldsEveryFourthLineOfFourTimesItsSize)
{
    Channel four(Settings{{"channels", "4"}});
    for (Addr line = 0; line < 256; line += 64)
        EXPECT_EQ(four.readLatency(line), Closed);
    EXPECT_EQ(four.readLatency(256), Hit);
    EXPECT_EQ(four.readLatency(4 * Row - 64), Hit);
    EXPECT_EQ(four.readLatency(4 * Row), Closed);
    EXPECT_EQ(four.readLatency(NextRow), Closed);
    EXPECT_EQ(four.readLatency(4 * NextRow), Conflict);

    Channel spread({{"channels", "4"}, {"pcm_address_map", "RoCoRaBaCh"}});
    spread.readLatency(0);
    EXPECT_EQ(spread.readLatency(256), Closed);
    EXPECT_EQ(spread.readLatency(32 * 64), Closed);
    EXPECT_EQ(spread.readLatency(32 * 256), Hit);
}

TEST(PcmChannels, EachHasABusAndBanksOfItsOwn)
{
    const Settings four = {{"channels", "4"},
                           {"pcm_max_row_accesses", "128"},
                           {"pcm_trefi", "1e9"}};
    EXPECT_NEAR(Channel(four).interval(64, false), 5.0 / 4, 0.04);
    // Strides that reach two of them, and one.
    EXPECT_NEAR(Channel(four).interval(128, false), 5.0 / 2, 0.08);
    EXPECT_NEAR(Channel(four).interval(256, false), 5, 0.15);
    EXPECT_NEAR(Channel(four).interval(4 * NextRow, true), 225, 0.1);
}

TEST(PcmChannels, EachHasAWriteQueueThatSamplingBringsBack)
{
    Channel two(Settings{{"channels", "2"}});
    EXPECT_EQ(two.device->writeQueue().lines, 2 * 128U);
    const auto write = [&](Addr first, Addr last) {
        for (Addr i = first; i <= last; i++)
            two.send(i * 64, true);
        two.events.runAll();
        return two.stats.value("pcm_bank_writes");
    };
    EXPECT_EQ(write(0, 127), 0);
    const std::vector<Addr> backlog = two.device->backlog();
    EXPECT_EQ(write(128, 128), 65 - 47);
    EXPECT_EQ(write(129, 129), 2 * (65 - 47));
    EXPECT_EQ(two.stats.value("pcm_wear_data"), 1);

    two.device->restoreBacklog(backlog);
    write(0, 127);
    EXPECT_EQ(two.stats.value("pcm_merged_writes"), 128);
}

} // anonymous namespace
} // namespace secnvm::replay
