// The model's parameters and schemes, as an engine or a user names them.

#ifndef SECNVM_NVMM_PARAMS_HH
#define SECNVM_NVMM_PARAMS_HH

#include <set>
#include <string>
#include <vector>

#include "mem/secure/base/params.hh"

namespace secnvm::nvmm
{

// Those that schemes and parts declare included.
ParamSpecs paramSpecs(const Plugins &plugins = {});

// What one scheme runs with: its own defaults wherever nothing is set, and a
// number for `tree_levels`. Throws InputError for parameters that are each
// allowed but do not fit together.
ParamSet paramsFor(const std::string &scheme, ParamSet params);

// The parameters that cannot matter to any of these schemes: those of epochs
// and of stores that persist, if they have none, and the schemes' parameters
// that none declares, or reads while it is built.
std::set<std::string> unreadParams(const std::vector<std::string> &schemes,
                                   ParamSet params);

struct SchemeSummary
{
    std::string name;
    std::string help;
};

// Every scheme, by name.
std::vector<SchemeSummary> schemeSummaries(const Plugins &plugins = {});

// The registered spelling of `name`. Throws InputError if there is none.
std::string schemeName(const std::string &name, const Plugins &plugins = {});

// Whether an engine's caches must treat a flush as no operation.
bool ignoresFlushes(const std::string &scheme, const Plugins &plugins = {});

// The bytes of device that a run needs: data from 0, then all metadata.
// `params` are from paramsFor().
uint64_t deviceBytes(const ParamSet &params);

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_PARAMS_HH
