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

    std::vector<Addr>
    backlog() const override
    {
        std::vector<Addr> lines;
        for (const auto &channel : channels) {
            const std::vector<Addr> own = channel->backlog();
            lines.insert(lines.end(), own.begin(), own.end());
        }
        return lines;
    }

    void
    restoreBacklog(const std::vector<Addr> &lines) override
    {
        for (const auto &channel : channels) {
            std::vector<Addr> own;
            for (const Addr line : lines) {
                if (&channelOf(line) == channel.get())
                    own.push_back(line);
            }
            channel->restoreBacklog(own);
        }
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
