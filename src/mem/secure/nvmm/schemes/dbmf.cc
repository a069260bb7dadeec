// The dynamic Bonsai Merkle Forest (Freij, Zhou and Solihin, MICRO 2021). The
// nodes in `forest_bytes` are roots, and an update stops at the first that it
// meets. Every `forest_interval` persists, the hottest root is pruned: its
// hottest child becomes a root too. If there is no room, the coldest is first
// merged into the root above it. The top node is a root for good.

#include <map>
#include <optional>

#include "mem/secure/nvmm/schemes/moving_roots.hh"

namespace secnvm::nvmm
{
namespace
{

class DynamicForest : public MovingRoots
{
  public:
    explicit DynamicForest(const SchemeParts &parts)
        : MovingRoots(parts),
          room(parts.params.count("forest_bytes") / LineBytes),
          interval(parts.params.count("forest_interval")),
          threshold(parts.params.count("forest_threshold")),
          top(lastSingleLevel()),
          prunes(context.stats.counter({"scheme", "root_prunes", "count",
                                        "Nodes that dbmf made roots",
                                        Sampled::Warmed})),
          merges(context.stats.counter({"scheme", "root_merges", "count",
                                        "Roots that dbmf gave up for them",
                                        Sampled::Warmed}))
    {
        context.organization.roots.keepLevel(top);
        insert({top, 0}, 0);
        for (const NodeLabel &root : context.organization.roots.added())
            insert(root, 0);
    }

    bool
    warm(WarmPersist &persist) override
    {
        return MovingRoots::warm(persist);
    }

    SchemeHardware
    hardware() const override
    {
        SchemeHardware cost = MovingRoots::hardware();
        // Each but the top comes with its label and the hash that its parent
        // keeps.
        cost.persistentBytes = (room - 1) * (LineBytes + 2 * sizeof(uint64_t));
        return cost;
    }

  private:
    // The access counters have six bits.
    static constexpr uint8_t MostHeat = 63;

    struct Root
    {
        NodeLabel node;
        // The updates that ended here, and by which child they came.
        uint8_t heat = 0;
        std::vector<uint8_t> children;
    };

    struct Plan
    {
        NodeLabel child;
        uint8_t heat = 0;
        std::optional<NodeLabel> merged;
    };

    void
    insert(NodeLabel node, uint8_t heat)
    {
        roots[context.layout.nodeAddr(node)] = {
            node, heat,
            std::vector<uint8_t>(context.layout.tree.arity(node.level))};
    }

    bool
    note(NodeLabel leaf) override
    {
        const TreeGeometry &tree = context.layout.tree;
        for (NodeLabel child = leaf;; child = tree.parent(child)) {
            const auto found =
                roots.find(context.layout.nodeAddr(tree.parent(child)));
            if (found == roots.end())
                continue;
            for (uint8_t *heat : {&found->second.heat,
                                  &found->second.children[tree.slot(child)]})
                *heat += *heat < MostHeat;
            break;
        }
        if (++persists % interval != 0)
            return false;
        if (!plan)
            plan = choose();
        for (auto &[addr, root] : roots) {
            root.heat /= 2;
            for (uint8_t &heat : root.children)
                heat /= 2;
        }
        return plan.has_value();
    }

    std::optional<Plan>
    choose()
    {
        const TreeGeometry &tree = context.layout.tree;
        Root *hottest = nullptr;
        for (auto &[addr, root] : roots) {
            if (root.node.level + 1 < tree.levels() &&
                (!hottest || root.heat > hottest->heat))
                hottest = &root;
        }
        if (!hottest || hottest->heat < threshold)
            return std::nullopt;
        const auto slot = std::max_element(hottest->children.begin(),
                                           hottest->children.end());
        Plan next{tree.child(hottest->node, slot - hottest->children.begin()),
                  *slot,
                  {}};
        if (next.heat == 0 || roots.count(context.layout.nodeAddr(next.child)))
            return std::nullopt;
        const uint8_t rest =
            hottest->heat - std::min(hottest->heat, next.heat);
        if (roots.size() == room) {
            uint8_t least = next.heat;
            for (const auto &[addr, root] : roots) {
                const uint8_t heat = &root == hottest ? rest : root.heat;
                if (root.node.level > top && heat < least) {
                    least = heat;
                    next.merged = root.node;
                }
            }
            if (!next.merged)
                return std::nullopt;
        }
        hottest->heat = rest;
        *slot = 0;
        return next;
    }

    void
    move() override
    {
        if (const auto merged = std::exchange(plan->merged, std::nullopt)) {
            merges++;
            roots.erase(context.layout.nodeAddr(*merged));
            rootMover.drop(*merged, false, [this] { move(); });
            return;
        }
        prunes++;
        insert(plan->child, plan->heat / 2);
        rootMover.add(plan->child, [this] { moved(); });
        plan.reset();
    }

    const uint64_t room;
    const uint64_t interval;
    const uint64_t threshold;
    const unsigned top;
    // By address.
    std::map<Addr, Root> roots;
    std::optional<Plan> plan;
    uint64_t persists = 0;
    uint64_t &prunes;
    uint64_t &merges;
};

const SchemeRegistration<DynamicForest> dbmfScheme(
    "dbmf",
    "Dynamic Bonsai Merkle Forest: the roots on chip follow the writes",
    {Persistency::Strict},
    {forestBytesSpec(),
     ParamSpec::count("forest_interval", "32", 1, 1 << 20, "persists",
                      "Persists after which dbmf may move a root, and halves "
                      "its access counters"),
     ParamSpec::count("forest_threshold", "16", 1, 63, "accesses",
                      "The count from which dbmf prunes its hottest root"),
     OrderedUpdates::paramSpec()},
    {{"tree_levels", "auto"}});

} // anonymous namespace
} // namespace secnvm::nvmm
