// The two ways in which a run can end early. Each maps to one exit status.

#ifndef SECNVM_BASE_ERRORS_HH
#define SECNVM_BASE_ERRORS_HH

#include <stdexcept>

namespace secnvm
{

// The user's parameters or files are wrong (exit status 2). The message is
// all that the user sees, so it names the cause and the place.
class InputError : public std::runtime_error
{
  public:
    using std::runtime_error::runtime_error;
};

// The input was good, but the run failed (exit status 1).
class RunError : public std::runtime_error
{
  public:
    using std::runtime_error::runtime_error;
};

} // namespace secnvm

#endif // SECNVM_BASE_ERRORS_HH
