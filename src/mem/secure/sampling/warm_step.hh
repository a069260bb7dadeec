// What the secure controller sees of the accesses between two windows.

#ifndef SECNVM_SAMPLING_WARM_STEP_HH
#define SECNVM_SAMPLING_WARM_STEP_HH

#include <cstdint>
#include <vector>

#include "mem/secure/base/types.hh"

namespace secnvm
{

struct WarmStep
{
    enum Kind : uint8_t
    {
        Store,
        Read,
        WriteBack,
        Flush,
        NonTemporalLine,
        Fence,
    };

    Addr addr = 0;
    Kind kind = Store;
    // These two are a store's.
    uint8_t size = 0;
    bool stack = false;
};

struct WarmSteps
{
    void
    clear()
    {
        steps.clear();
        stores = persistentStores = 0;
    }

    // In program order. A store that need not persist may be left out, if one
    // such has made its line dirty already.
    std::vector<WarmStep> steps;
    // These count it all the same.
    uint64_t stores = 0;
    uint64_t persistentStores = 0;
};

} // namespace secnvm

#endif // SECNVM_SAMPLING_WARM_STEP_HH
