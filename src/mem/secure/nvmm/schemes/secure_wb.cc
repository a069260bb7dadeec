// The baseline: secure memory with no persistency. Only write-backs from the
// LLC update the tree, one after the other, and counters and MACs stay dirty
// in their caches. It does not survive a crash.

#include "mem/secure/nvmm/schemes/sp.hh"

namespace secnvm::nvmm
{
namespace
{

const SchemeRegistration<SequentialUpdates> secureWbScheme(
    "secure_wb",
    "Secure memory with write-back caches and no persistency (the baseline)",
    {Persistency::None});

} // anonymous namespace

} // namespace secnvm::nvmm
