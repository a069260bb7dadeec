// Every block is verified or updated before its request completes.

#include "mem/secure/block/policy.hh"

namespace secnvm::block
{

namespace
{

class SyncPolicy : public Policy
{
  public:
    explicit SyncPolicy(const PolicyParts &parts)
        : Policy(parts), rootWrite(parts.costs.rootWrite)
    {}

    void
    write(uint64_t block, const Digest &leaf) override
    {
        tree.update(block, leaf);
    }
    void
    read(uint64_t block, const Digest &leaf) override
    {
        tree.verify(block, leaf);
    }
    void
    finished() override
    {
        tree.charge(stats.time.root, rootWrite * tree.settle());
    }

  private:
    const Nanoseconds rootWrite;
};

const Policies syncPolicy({"sync", {}, makePolicy<SyncPolicy>});

} // anonymous namespace

} // namespace secnvm::block
