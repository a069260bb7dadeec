// Updates and verifications on a tree behind its hash cache, and what they
// cost. Each takes effect at once and adds to a bill, which the holder of the
// tree lock collects and waits out. After settle() the root covers every
// update, and the cache is within its size.

#ifndef SECNVM_BLOCK_HASH_TREE_HH
#define SECNVM_BLOCK_HASH_TREE_HH

#include <array>
#include <utility>
#include <vector>

#include "mem/secure/block/costs.hh"
#include "mem/secure/block/hash_cache.hh"
#include "mem/secure/block/tree.hh"
#include "mem/secure/block/tree_content.hh"

namespace secnvm::block
{

class HashTree : private Rehasher
{
  public:
    // `content` is null unless functional=true.
    HashTree(const ParamSet &params, const Costs &costs, Tree &tree,
             TreeContent *content, DiskStats &stats);

    // With merge_paths its hashes wait for settle(), to be shared.
    void update(uint64_t block, const Digest &leaf);
    // Hashes upward until it meets a cached node.
    void verify(uint64_t block, const Digest &leaf);
    // Against a MAC that is already in trusted memory.
    void verifiedElsewhere();
    // Returns how many times the root was hashed for an update since the last.
    uint64_t settle();
    // Makes the root durable, with the nodes that it covers.
    void seal();

    void
    charge(Nanoseconds &cause, Nanoseconds time)
    {
        cause += time;
        bill += time;
    }
    Nanoseconds
    owed() const
    {
        return bill;
    }
    Nanoseconds
    collect()
    {
        return std::exchange(bill, Nanoseconds());
    }

  private:
    void fetchPath(NodeId node) override;
    void sank(NodeId node) override;

    NodeId holderOf(uint64_t block);
    // Returns how many nodes it looked up.
    unsigned fetchUpward(NodeId node, bool to_root);
    void rehashUpward(NodeId node, Nanoseconds &cause);
    void markStale(NodeId node);
    void rehashStale();
    void writeBack(NodeId node);
    void evict();

    const Costs &costs;
    Tree &tree;
    TreeContent *const content;
    DiskStats &stats;
    const bool ideal;
    const bool merges;
    const bool flushWritesBack;
    HashCache cache;
    // By width.
    std::array<Nanoseconds, MaxArity + 1> levelCost;
    const Nanoseconds fetchCost;
    const Nanoseconds writeBackCost;

    Nanoseconds bill;
    uint64_t roots = 0;
    std::vector<NodeId> missing;
    // With merge_paths: the nodes to hash, which include all their ancestors,
    // and the updates that share their cost.
    std::vector<NodeId> stale;
    std::vector<bool> isStale;
    uint64_t merged = 0;
    Nanoseconds mergedCost;
};

} // namespace secnvm::block

#endif // SECNVM_BLOCK_HASH_TREE_HH
