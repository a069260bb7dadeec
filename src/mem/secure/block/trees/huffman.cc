// The optimal tree for a workload that is known in advance: a Huffman code
// over its blocks. The first, balanced shape hangs from it with weight 0 and
// holds the other blocks; the places that the coded blocks had in it stay
// empty.

#include <algorithm>
#include <utility>

#include "mem/secure/base/ring.hh"
#include "mem/secure/block/tree.hh"

namespace secnvm::block
{

namespace
{

class HuffmanTree : public Tree
{
  public:
    explicit HuffmanTree(const TreeParts &parts)
        : Tree(parts), cold(root()), coded(parts.frequencies.size())
    {
        std::vector<Weighted> leaves{{0, cold}};
        parts.frequencies.forEach([&](uint64_t block, uint64_t count) {
            leaves.emplace_back(count, block);
        });
        std::sort(leaves.begin(), leaves.end());

        // Joined weights come out in order, so two queues replace a heap. Only
        // the first node may be narrow, or a slot near the root would be lost.
        Ring<Weighted> joined;
        size_t next = 0;
        size_t width = coded ? 2 + (coded - 1) % (arity - 1) : 0;
        std::vector<NodeName> children;
        while (leaves.size() - next + joined.size() > 1) {
            uint64_t weight = 0;
            for (children.clear(); children.size() < width;) {
                const bool leaf = next < leaves.size() &&
                                  (joined.empty() ||
                                   leaves[next].first <= joined.front().first);
                const Weighted least = leaf ? leaves[next++] : joined.pop();
                weight += least.first;
                children.push_back(least.second);
            }
            joined.push({weight, join(children)});
            width = arity;
        }
    }

    std::map<unsigned, uint64_t>
    leafDepths() override
    {
        auto depths = Tree::leafDepths();
        if (coded > 0) {
            const unsigned vacant =
                depthOf(holderOf(cold)) + 1 + heightOf(cold);
            if ((depths[vacant] -= coded) == 0)
                depths.erase(vacant);
        }
        return depths;
    }

  private:
    using Weighted = std::pair<uint64_t, NodeName>;

    const NodeName cold;
    const uint64_t coded;
};

const Schemes huffmanDisk(
    {"huffman",
     "The oracle: the best fixed tree for this workload's frequencies",
     Protection::Oracle,
     {},
     makeTree<HuffmanTree>});

} // anonymous namespace

} // namespace secnvm::block
