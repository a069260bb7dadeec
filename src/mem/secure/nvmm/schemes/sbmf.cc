// The static Bonsai Merkle Forest (Freij, Zhou and Solihin, MICRO 2021). The
// lowest level of the tree that fits in `forest_bytes` stays on chip, where it
// survives a crash. Each of its nodes is the root of a shorter tree.

#include "mem/secure/nvmm/schemes/moving_roots.hh"

namespace secnvm::nvmm
{

namespace
{

class StaticForest : public OrderedUpdates
{
  public:
    explicit StaticForest(const SchemeParts &parts) : OrderedUpdates(parts)
    {
        const TreeGeometry &tree = context.layout.tree;
        const uint64_t room = parts.params.count("forest_bytes") / LineBytes;
        unsigned level = tree.levels() - 1;
        while (level > 0 && tree.nodesAt(level) > room)
            level--;
        context.organization.roots.keepLevel(level);
    }

    bool
    warm(WarmPersist &) override
    {
        return true;
    }
};

const SchemeRegistration<StaticForest> sbmfScheme(
    "sbmf",
    "Static Bonsai Merkle Forest: updates stop at a level kept on chip",
    {Persistency::Strict}, {forestBytesSpec(), OrderedUpdates::paramSpec()},
    {{"tree_levels", "auto"}});

} // anonymous namespace

} // namespace secnvm::nvmm
