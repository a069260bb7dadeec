// Three write-back memories on a lazy counter tree, which differ only in their
// parts. None survives a crash.

#include "mem/secure/nvmm/schemes/pipeline.hh"

namespace secnvm::nvmm
{
namespace
{

SchemeRegistration<OrderedUpdates>
onLazyCounterTree(const char *name, const char *help, const char *counters,
                  const char *macs)
{
    return {name,
            help,
            {Persistency::None},
            {OrderedUpdates::paramSpec()},
            {{"counters", counters},
             {"macs", macs},
             {"tree", "counter"},
             {"tree_update", "lazy"},
             {"tree_levels", "auto"}}};
}

const auto sgxScheme = onLazyCounterTree(
    "sgx", "SGX's counter tree, with eight counters a block; no persistency",
    "monolithic", "separate");

const auto vaultScheme =
    onLazyCounterTree("vault",
                      "VAULT: a counter tree with 64, 32 and 16 counters a "
                      "block; no persistency",
                      "vault", "separate");

const auto morphableScheme = onLazyCounterTree(
    "morphable",
    "Morphable Counters: a counter tree with 128 a block; no persistency",
    "morphable", "ecc");

} // anonymous namespace
} // namespace secnvm::nvmm
