// What each operation costs on one host. Every cost is a parameter, and a host
// profile supplies those that the user left alone. The model's clock counts
// nanoseconds, and each cost is rounded to one.

#ifndef SECNVM_BLOCK_COSTS_HH
#define SECNVM_BLOCK_COSTS_HH

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "mem/secure/base/params.hh"
#include "mem/secure/base/types.hh"

namespace secnvm::block
{

// Time over size, written "4KiB:20,32KiB:60" in microseconds. It is flat below
// the first point, straight between points, and proportional past the last.
class CostCurve
{
  public:
    // Throws InputError, naming the parameter.
    CostCurve(const ParamSet &params, const std::string &name);

    Nanoseconds operator()(uint64_t bytes) const;

  private:
    std::vector<std::pair<double, double>> points;
};

struct Costs
{
    // `params` is resolved.
    explicit Costs(const ParamSet &params);

    // All the work of hashing one node that has `width` children.
    Nanoseconds level(unsigned width) const;

    CostCurve hash;
    CostCurve deviceRead;
    CostCurve deviceWrite;
    Nanoseconds levelOverhead;
    Nanoseconds lookup;
    Nanoseconds aead;
    Nanoseconds rootWrite;
    Nanoseconds deviceFlush;
    Nanoseconds seal;
};

ParamSpecs costSpecs();
std::vector<std::string> builtInHosts();

// Fills in each cost that is still `host`. Only a built-in profile can be
// read here: the caller sets the costs of a file first.
void resolveCosts(ParamSet &params);

} // namespace secnvm::block

#endif // SECNVM_BLOCK_COSTS_HH
