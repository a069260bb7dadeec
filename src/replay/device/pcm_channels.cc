#include "replay/device/pcm_channels.hh"

#include <vector>

#include "replay/device/pcm_device.hh"

namespace secnvm::replay
{
namespace
{

class PcmChannels : public MemoryDevice
{
  public:
    PcmChannels(const ParamSet &params, EventQueue &events,
                const std::shared_ptr<PcmStats> &counts)
        : channels(params.count("channels"))
    {
        for (auto &channel : channels) {
            channel = std::make_unique<PcmDevice>(params, events, counts);
            channel->onRetry([this] { sendRetry(); });
        }
    }

    bool
    tryRead(Addr line, BlockKind kind, const Callback &done) override
    {
        return channelOf(line).tryRead(line, kind, done);
    }

    bool
    tryWrite(Addr line, BlockKind kind) override
    {
        return channelOf(line).tryWrite(line, kind);
    }

    WriteQueue
    writeQueue() const override
    {
        WriteQueue queue = channels[0]->writeQueue();
        queue.lines *= channels.size();
        return queue;
    }

    void
    saveBacklog() override
    {
        for (const auto &channel : channels)
            channel->saveBacklog();
    }

    void
    restoreBacklog() override
    {
        for (const auto &channel : channels)
            channel->restoreBacklog();
    }

  private:
    PcmDevice &
    channelOf(Addr line) const
    {
        return *channels[line / LineBytes & (channels.size() - 1)];
    }

    std::vector<std::unique_ptr<PcmDevice>> channels;
};

} // anonymous namespace

std::unique_ptr<MemoryDevice>
makePcm(const ParamSet &params, EventQueue &events, Stats &stats)
{
    const auto counts = std::make_shared<PcmStats>(params, events, stats);
    if (params.count("channels") == 1)
        return std::make_unique<PcmDevice>(params, events, counts);
    return std::make_unique<PcmChannels>(params, events, counts);
}

} // namespace secnvm::replay
