// What the parameter `nvmain_config` does to the other parameters.

#ifndef SECNVM_DEVICE_NVMAIN_PARAMS_HH
#define SECNVM_DEVICE_NVMAIN_PARAMS_HH

#include <string>
#include <vector>

#include "mem/secure/base/params.hh"

namespace secnvm
{

// Sets from the file those parameters that the user has not: `endurance`, and
// under device=pcm the device's. Returns what the user should know, such as
// the keys that are ignored. Throws InputError.
std::vector<std::string> applyNvmainConfig(ParamSet &params);

} // namespace secnvm

#endif // SECNVM_DEVICE_NVMAIN_PARAMS_HH
