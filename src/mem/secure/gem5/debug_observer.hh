// Prints the model's events under gem5's debug flags, each in the name of the
// SimObject that it belongs to. Level 1 is the root of the tree.

#ifndef SECNVM_GEM5_DEBUG_OBSERVER_HH
#define SECNVM_GEM5_DEBUG_OBSERVER_HH

#include <memory>
#include <vector>

#include "mem/secure/nvmm/observer.hh"

namespace gem5
{

class PersistUnit;
class SecureMemCtrl;

std::unique_ptr<secnvm::nvmm::Observer>
makeDebugObserver(const SecureMemCtrl &controller,
                  const std::vector<PersistUnit *> &units);

} // namespace gem5

#endif // SECNVM_GEM5_DEBUG_OBSERVER_HH
