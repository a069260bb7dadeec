// What the secure controller sees of the accesses between two windows.

#ifndef SECNVM_SAMPLING_WARM_STEP_HH
#define SECNVM_SAMPLING_WARM_STEP_HH

#include <cstdint>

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
        Fence,
    };

    Addr addr = 0;
    Kind kind = Store;
    // These two are a store's.
    uint8_t size = 0;
    bool stack = false;
};

} // namespace secnvm

#endif // SECNVM_SAMPLING_WARM_STEP_HH
