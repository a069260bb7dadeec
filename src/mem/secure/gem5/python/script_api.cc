// The module `_m5.secnvm`: what a config script must ask the model before any
// SimObject exists. Bad input raises ValueError with the model's message.

#include <map>
#include <string>

#include "pybind11/pybind11.h"
#include "pybind11/stl.h"

#include "mem/secure/base/errors.hh"
#include "mem/secure/base/text.hh"
#include "mem/secure/device/nvmain_params.hh"
#include "mem/secure/gem5/model_settings.hh"
#include "mem/secure/nvmm/secure_memory.hh"
#include "replay/machine_params.hh"
#include "sim/init.hh"

namespace gem5
{
namespace
{

using NamedValues = std::map<std::string, secnvm::ParamValue>;

// Each parameter's default and help.
std::map<std::string, std::pair<secnvm::ParamValue, std::string>>
describeSpecs(const secnvm::ParamSpecs &specs)
{
    decltype(describeSpecs(specs)) described;
    for (const secnvm::ParamSpec &spec : specs)
        described[spec.name] = {spec.parse(spec.defaultText), spec.help};
    return described;
}

NamedValues
resolveSettings(const ModelSettings &settings)
{
    secnvm::ParamSpecs specs = secnvm::nvmm::paramSpecs();
    for (const secnvm::ParamSpec &spec : secnvm::replay::machineParamSpecs())
        specs.push_back(spec);

    // On a command line, the last of two settings wins.
    secnvm::ParamSet values(specs);
    for (const std::string &setting : settings) {
        const auto [key, text] = splitSetting(setting);
        values.set(key, text);
    }
    secnvm::nvmm::resolveParams(values);
    secnvm::applyNvmainConfig(values);
    secnvm::replay::checkMachineParams(values);

    NamedValues named;
    for (const secnvm::ParamSpec &spec : specs)
        named[spec.name] = values.value(spec.name);
    return named;
}

void
bindScriptApi(pybind11::module_ &internal)
{
    pybind11::module_ api = internal.def_submodule("secnvm");
    pybind11::register_exception<secnvm::InputError>(api, "InputError",
                                                     PyExc_ValueError);
    api.def("model_parameters",
            [] { return describeSpecs(controllerParamSpecs()); });
    api.def("machine_parameters",
            [] { return describeSpecs(secnvm::replay::machineParamSpecs()); });
    api.def("resolve", &resolveSettings);
    api.def("device_bytes", [](const ModelSettings &settings) {
        return secnvm::nvmm::deviceBytes(modelValues(settings));
    });
    api.def("scheme_name", &secnvm::nvmm::schemeName);
    api.def("parse_count", &secnvm::parseCount);
}

EmbeddedPyBind scriptApi("secnvm", bindScriptApi, "");

} // anonymous namespace
} // namespace gem5
