// Leaf persistence: each write-back is durable together with its counter
// block, its MAC and the root. The nodes between stay dirty on chip, and
// recovery computes them all again from the counters.

#include "mem/secure/nvmm/schemes/pipeline.hh"

namespace secnvm::nvmm
{
namespace
{

const SchemeRegistration<OrderedUpdates> leafScheme(
    "leaf",
    "Leaf persistence: a write-back persists its counter, MAC and root",
    {Persistency::Strict}, {OrderedUpdates::paramSpec()},
    {{"persist_on", "writeback"}, {"tree_levels", "auto"}});

} // anonymous namespace
} // namespace secnvm::nvmm
