// A tree of counters, as in SGX. Its nodes take their format from `counters`,
// which so decides each level's arity.

#include <vector>

#include "mem/secure/base/tree_geometry.hh"
#include "mem/secure/nvmm/organization/integrity_tree.hh"

namespace secnvm::nvmm
{

namespace
{

class TreeOfCounters : public IntegrityTree
{
  public:
    explicit TreeOfCounters(const ParamSet &params)
    {
        const auto counters =
            Parts<CounterFormat>::chosen(params).create(params);
        while (formats.size() <= TreeGeometry::MostLevels) {
            formats.push_back(counters ? counters->inTree(formats.size())
                                       : nullptr);
            if (!formats.back()) {
                throw InputError("tree=counter needs counters that leave room "
                                 "for a MAC, so it cannot go with counters=" +
                                 params.text("counters"));
            }
        }
    }

    unsigned
    arity(unsigned height) const override
    {
        return nodeFormat(height)->linesPerBlock;
    }

    const CounterFormat *
    nodeFormat(unsigned height) const override
    {
        return formats.at(height).get();
    }

    NodeHash
    hash(const LineData &, unsigned) override
    {
        require(false, "the nodes of tree=counter hold no hashes");
        return {};
    }

  private:
    std::vector<std::unique_ptr<CounterFormat>> formats;
};

const PartRegistration<TreeOfCounters> treeOfCounters("counter");

} // anonymous namespace

} // namespace secnvm::nvmm
