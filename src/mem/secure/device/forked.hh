// Runs code in a copy of this process, for code that may exit, crash or hang,
// or that spoils the state that it reads. Nothing that it does reaches us but
// its answer.

#ifndef SECNVM_DEVICE_FORKED_HH
#define SECNVM_DEVICE_FORKED_HH

#include <functional>
#include <string>

namespace secnvm
{

struct ForkedResult
{
    // How it failed, such as "it exited with status 1"; empty if it did not.
    std::string failure;
    // Its answer; or after a failure, all that it printed.
    std::string text;
};

// The copy gets so many seconds of CPU time. Throws RunError if there can be
// no copy.
ForkedResult runForked(const std::function<std::string()> &work,
                       unsigned seconds);

} // namespace secnvm

#endif // SECNVM_DEVICE_FORKED_HH
