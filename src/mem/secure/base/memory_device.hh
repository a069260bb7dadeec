// The "read or write this block" half of the host interface: the memory
// behind the secure controller. It models time only, and may push back.

#ifndef SECNVM_BASE_MEMORY_DEVICE_HH
#define SECNVM_BASE_MEMORY_DEVICE_HH

#include <cstdint>

#include <vector>

#include "mem/secure/base/callback.hh"
#include "mem/secure/base/types.hh"

namespace secnvm
{

// What a block holds. Scheme is the region that a scheme claims for itself.
enum class BlockKind : uint8_t
{
    Data,
    Counter,
    Mac,
    Tree,
    Scheme,
};

constexpr unsigned NumBlockKinds = 5;

constexpr const char *
blockKindName(BlockKind kind)
{
    constexpr const char *names[NumBlockKinds] = {"data", "counter", "mac",
                                                  "tree", "scheme"};
    return names[static_cast<unsigned>(kind)];
}

// Where a device keeps the writes that it has accepted.
struct WriteQueue
{
    uint64_t lines = 0;
    // A write replaces a queued one to its line, so the cells get fewer.
    bool merges = false;
};

// A request moves one aligned line. After a refusal the client sends nothing
// until the device calls it back, as on a gem5 port. A device never calls
// back from inside tryRead() or tryWrite().
class MemoryDevice
{
  public:
    virtual ~MemoryDevice() = default;

    // Returns false to refuse. Otherwise `done` runs when the line is back.
    virtual bool tryRead(Addr line, BlockKind kind, const Callback &done) = 0;

    // Returns false to refuse. An accepted write is durable: the device's
    // queue is inside the persistence domain.
    virtual bool tryWrite(Addr line, BlockKind kind) = 0;

    virtual WriteQueue
    writeQueue() const
    {
        return {};
    }

    // Between the windows of a sampled run, when no write is refused.
    virtual void
    countWrites(Addr line, BlockKind kind, uint64_t times)
    {
        while (times-- > 0)
            tryWrite(line, kind);
    }

    // For sampled runs: the lines whose writes are queued. The second gives an
    // idle device such a queue again, as far as they fit.
    virtual std::vector<Addr>
    backlog() const
    {
        return {};
    }
    virtual void
    restoreBacklog(const std::vector<Addr> &)
    {}
    // For warming: the line is written now, though countWrites() comes later.
    virtual void
    noteWrite(Addr)
    {}

    void
    onRetry(const Callback &callback)
    {
        retry = callback;
    }

  protected:
    // To be called when there is room again after a refusal.
    void
    sendRetry() const
    {
        retry();
    }

  private:
    Callback retry;
};

} // namespace secnvm

#endif // SECNVM_BASE_MEMORY_DEVICE_HH
