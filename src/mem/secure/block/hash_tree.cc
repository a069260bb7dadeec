#include "mem/secure/block/hash_tree.hh"

#include <algorithm>
#include <functional>

namespace secnvm::block
{

namespace
{

// A stale node cannot be evicted. This bounds how far they overfill the cache.
constexpr size_t MostStaleWhenFull = 1024;

uint64_t
cacheHashes(const ParamSet &params, const Tree &tree)
{
    if (params.flag("ideal_metadata"))
        return ~uint64_t(0);
    return static_cast<uint64_t>(params.real("cache_ratio") *
                                 double(tree.totalNodes()));
}

} // anonymous namespace

HashTree::HashTree(const ParamSet &params, const Costs &costs, Tree &tree,
                   TreeContent *content, DiskStats &stats)
    : costs(costs), tree(tree), content(content), stats(stats),
      ideal(params.flag("ideal_metadata")), merges(params.flag("merge_paths")),
      flushWritesBack(params.flag("flush_metadata")),
      cache(cacheHashes(params, tree)),
      fetchCost(costs.deviceRead(BlockBytes)),
      writeBackCost(costs.deviceWrite(BlockBytes))
{
    for (unsigned width = 2; width <= MaxArity; width++)
        levelCost[width] = costs.level(width);
}

void
HashTree::update(uint64_t block, const Digest &leaf)
{
    const Nanoseconds before = bill;
    const NodeId holder = holderOf(block);
    const uint64_t depth = fetchUpward(holder, true);
    stats.count.treeUpdates++;
    stats.count.deepest = std::max(stats.count.deepest, depth);
    stats.samples.depth.sample(depth);
    if (content)
        content->setLeaf(block, leaf);

    if (merges) {
        markStale(holder);
        tree.accessed(block, holder, true, *this);
        merged++;
        mergedCost += bill - before;
        if (cache.overfull() && stale.size() > MostStaleWhenFull)
            rehashStale();
        return;
    }
    rehashUpward(holder, stats.time.hash);
    roots++;
    tree.accessed(block, holder, true, *this);
    evict();
    stats.samples.update.sample((bill - before).count());
}

void
HashTree::verify(uint64_t block, const Digest &leaf)
{
    const Nanoseconds before = bill;
    const NodeId holder = holderOf(block);
    fetchUpward(holder, false);
    if (content)
        content->checkLeaf(block, leaf);
    tree.accessed(block, holder, false, *this);
    if (stale.empty())
        evict();
    else if (cache.overfull() && stale.size() > MostStaleWhenFull)
        rehashStale();
    stats.samples.verify.sample((costs.aead + bill - before).count());
}

void
HashTree::verifiedElsewhere()
{
    stats.samples.verify.sample(costs.aead.count());
}

uint64_t
HashTree::settle()
{
    if (!stale.empty())
        rehashStale();
    return std::exchange(roots, 0);
}

void
HashTree::seal()
{
    settle();
    if (flushWritesBack)
        cache.clean([this](NodeId node) { writeBack(node); });
    charge(stats.time.seal, costs.seal);
    if (content)
        content->seal();
}

void
HashTree::fetchPath(NodeId node)
{
    fetchUpward(node, true);
}

void
HashTree::sank(NodeId node)
{
    if (merges) {
        markStale(node);
        markStale(tree.parent(node));
    } else {
        rehashUpward(node, stats.time.splay);
    }
}

NodeId
HashTree::holderOf(uint64_t block)
{
    const NodeId holder = tree.holderOf(block);
    cache.track(tree.nodesInMemory());
    return holder;
}

unsigned
HashTree::fetchUpward(NodeId node, bool to_root)
{
    unsigned lookups = 0;
    for (; node != NoNode; node = tree.parent(node)) {
        lookups++;
        if (!cache.touch(node))
            missing.push_back(node);
        else if (!to_root)
            break;
    }
    stats.count.cacheHits += lookups - (ideal ? 0 : missing.size());
    // From the top, so that each is checked against a trusted hash.
    for (; !missing.empty(); missing.pop_back()) {
        const NodeId fetched = missing.back();
        cache.insert(fetched, tree.width(fetched));
        if (content)
            content->fetch(fetched);
        if (!ideal) {
            stats.count.metadataReads++;
            stats.count.verifyHashes++;
            charge(stats.time.metadata, fetchCost);
            charge(stats.time.verify, levelCost[tree.width(fetched)]);
        }
    }
    return lookups;
}

void
HashTree::rehashUpward(NodeId node, Nanoseconds &cause)
{
    uint64_t hashes = 0;
    Nanoseconds time;
    for (; node != NoNode; node = tree.parent(node)) {
        hashes++;
        time += levelCost[tree.width(node)];
        cache.markDirty(node);
        if (content)
            content->rehash(node);
    }
    stats.count.updateHashes += hashes;
    charge(cause, time);
}

void
HashTree::markStale(NodeId node)
{
    if (isStale.size() < tree.nodesInMemory())
        isStale.resize(2 * tree.nodesInMemory());
    for (; node != NoNode && !isStale[node]; node = tree.parent(node)) {
        isStale[node] = true;
        stale.push_back(node);
    }
}

void
HashTree::rehashStale()
{
    const Nanoseconds before = bill;
    std::vector<std::pair<unsigned, NodeId>> by_depth;
    for (const NodeId node : stale) {
        isStale[node] = false;
        cache.markDirty(node);
        charge(stats.time.hash, levelCost[tree.width(node)]);
        if (content)
            by_depth.emplace_back(tree.depthOf(node), node);
    }
    std::sort(by_depth.begin(), by_depth.end(), std::greater());
    for (const auto &deepest : by_depth)
        content->rehash(deepest.second);
    stats.count.updateHashes += stale.size();
    stale.clear();
    roots++;
    evict();

    const Nanoseconds shared = std::exchange(mergedCost, {}) + bill - before;
    for (uint64_t each = 0; each < merged; each++)
        stats.samples.update.sample(shared.count() / merged);
    merged = 0;
}

void
HashTree::writeBack(NodeId node)
{
    if (content)
        content->writeBack(node);
    if (!ideal) {
        stats.count.metadataWrites++;
        charge(stats.time.metadata, writeBackCost);
    }
}

void
HashTree::evict()
{
    while (cache.overfull()) {
        const NodeId node = cache.oldest();
        if (cache.remove(node))
            writeBack(node);
        if (content)
            content->drop(node);
        tree.evicted(node);
    }
}

} // namespace secnvm::block
