#include "mem/secure/nvmm/organization/organization.hh"

namespace secnvm::nvmm
{

namespace
{

template <typename Part>
Parts<Part>
registerNone()
{
    return Parts<Part>({"none", {}, [](const ParamSet &) { return nullptr; }});
}

const auto noCounters = registerNone<CounterFormat>();
const auto noCipher = registerNone<Cipher>();
const auto noMacs = registerNone<MacPlacement>();
const auto noTree = registerNone<IntegrityTree>();

template <typename Part>
std::unique_ptr<Part>
makePart(const ParamSet &params)
{
    return Parts<Part>::chosen(params).create(params);
}

std::unique_ptr<CounterFormat>
makeCounters(const ParamSet &params, const IntegrityTree *tree)
{
    auto counters = makePart<CounterFormat>(params);
    if (counters && tree && tree->nodeFormat(0))
        return counters->inTree(0);
    return counters;
}

} // anonymous namespace

ParamSpecs
Organization::paramSpecs(const Plugins &plugins)
{
    ParamSpecs specs{
        partChoice<CounterFormat>(
            "split",
            "The format of the encryption counters, and of a counter tree's "
            "nodes",
            plugins),
        partChoice<Cipher>(
            "ctr", "How lines are encrypted: AES in counter mode, or XTS",
            plugins),
        partChoice<MacPlacement>(
            "separate",
            "Where a line's MAC is kept: in a block of MACs, "
            "or in the line's ECC bits",
            plugins),
        partChoice<IntegrityTree>("bonsai",
                                  "The integrity tree over the counters: of "
                                  "hashes, or of counters as in SGX",
                                  plugins),
        ParamSpec::choice("tree_update", {"eager", "lazy"},
                          "Each persist updates the tree up to a root, or a "
                          "node is hashed only as it leaves the chip")
            .of("controller")
            .schemesChoose(),
        ParamSpec::choice(
            "metadata_placement", {"staggered", "aligned"},
            "Each region of metadata starts in another bank, "
            "or right after the last, which is mostly in bank 0"),
    };
    specs += Parts<CounterFormat>::params(plugins);
    specs += Parts<Cipher>::params(plugins);
    specs += Parts<MacPlacement>::params(plugins);
    specs += Parts<IntegrityTree>::params(plugins);
    return specs;
}

Organization::Organization(const ParamSet &params)
    : tree(makePart<IntegrityTree>(params)),
      counters(makeCounters(params, tree.get())),
      cipher(makePart<Cipher>(params)), macs(makePart<MacPlacement>(params)),
      macBlocks(macs && !macs->travelsWithLine()),
      lazy(tree && params.is("tree_update", "lazy")), eager(tree && !lazy),
      counterTree(tree && tree->nodeFormat(0)),
      hashesInTurn(eager && !counterTree),
      layout(params, counters.get(), macs.get(), tree.get())
{
    if (!counters && (tree || (cipher && cipher->needsCounters()))) {
        const std::string part = tree ? "tree" : "cipher";
        throw InputError(
            part + "=" + params.text(part) +
            " needs counters, so it cannot go with counters=none");
    }
    if (!counterTree)
        return;
    if (layout.tree.levels() < 2)
        throw InputError("tree=counter needs more than one counter block");
    roots.keepLevel(1);
}

} // namespace secnvm::nvmm
