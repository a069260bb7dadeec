// Batching, as the PAC paper describes it: updates and verifications queue in
// order, and the request that fills the batch waits while all are applied. A
// read returns before it is verified, which opens a window of vulnerability.

#include <vector>

#include "mem/secure/block/policy.hh"

namespace secnvm::block
{

namespace
{

class BatchPolicy : public Policy
{
  public:
    explicit BatchPolicy(const PolicyParts &parts)
        : Policy(parts), size(parts.params.count("batch_size"))
    {}

    void
    write(uint64_t block, const Digest &leaf) override
    {
        add({block, leaf, Cycles::never()});
    }
    void
    read(uint64_t block, const Digest &leaf) override
    {
        add({block, leaf, events.now()});
    }
    void
    finished() override
    {
        returned = queue.size();
    }

    void
    drain() override
    {
        for (size_t i = 0; i < queue.size(); i++) {
            const Entry &entry = queue[i];
            if (entry.readAt == Cycles::never()) {
                tree.update(entry.block, entry.leaf);
                continue;
            }
            tree.verify(entry.block, entry.leaf);
            const Nanoseconds window =
                i < returned
                    ? offClock(events.now() - entry.readAt) + tree.owed()
                    : Nanoseconds();
            stats.samples.window.sample(window.count());
            stats.time.longestWindow =
                std::max(stats.time.longestWindow, window);
        }
        tree.settle();
        queue.clear();
        returned = 0;
    }

  private:
    struct Entry
    {
        uint64_t block;
        Digest leaf;
        // Never, for an update.
        Cycles readAt;
    };

    void
    add(const Entry &entry)
    {
        queue.push_back(entry);
        noteQueue(queue.size());
        if (queue.size() == size) {
            stats.count.checkpoints++;
            drain();
        }
    }

    const uint64_t size;
    std::vector<Entry> queue;
    // The entries of requests that have gone back to the application.
    size_t returned = 0;
};

const Policies
    batchPolicy({"batch",
                 {ParamSpec::count(
                     "batch_size", "1000", 1, 10'000'000, "blocks",
                     "batch: updates and verifications between checkpoints")},
                 makePolicy<BatchPolicy>});

} // anonymous namespace

} // namespace secnvm::block
