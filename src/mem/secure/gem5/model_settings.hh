// Carries parameters from SimObjects to the model as the `key=value` text that
// a user would type, so the model's declarations are the only judge of them.

#ifndef SECNVM_GEM5_MODEL_SETTINGS_HH
#define SECNVM_GEM5_MODEL_SETTINGS_HH

#include <string>
#include <utility>
#include <vector>

#include "base/cprintf.hh"
#include "mem/secure/base/params.hh"

namespace gem5
{

using ModelSettings = std::vector<std::string>;

template <typename T>
std::string
modelSetting(const std::string &key, const T &value)
{
    return csprintf("%s=%s", key, value);
}

inline std::string
modelSetting(const std::string &key, bool value)
{
    return key + (value ? "=true" : "=false");
}

// The key and the value. Throws InputError.
std::pair<std::string, std::string> splitSetting(const std::string &setting);

// The model's parameters, and those of the device's monitor and of NVMain.
secnvm::ParamSpecs controllerParamSpecs();

// Every one of those, resolved. Throws InputError for a bad setting,
// and for a key that comes twice.
secnvm::ParamSet modelValues(const ModelSettings &settings);

} // namespace gem5

#endif // SECNVM_GEM5_MODEL_SETTINGS_HH
