// The module `_m5.secnvm`: what a config script must ask the model before any
// SimObject exists. Bad input raises ValueError with the model's message.

#include <map>
#include <string>

#include "pybind11/pybind11.h"
#include "pybind11/stl.h"

#include "mem/secure/base/errors.hh"
#include "mem/secure/base/ideal_device.hh"
#include "mem/secure/base/registry.hh"
#include "mem/secure/base/text.hh"
#include "mem/secure/device/nvmain_params.hh"
#include "mem/secure/gem5/model_settings.hh"
#include "mem/secure/machine/params.hh"
#include "mem/secure/nvmm/secure_memory.hh"
#include "mem/secure/sampling/cells.hh"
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

secnvm::ParamSet
givenValues(const ModelSettings &settings)
{
    const secnvm::Plugins plugins = secnvm::loadedPlugins();
    secnvm::ParamSpecs specs = secnvm::nvmm::paramSpecs(plugins);
    specs += secnvm::machineParamSpecs();
    // On a command line, the last of two settings wins.
    secnvm::ParamSet values(specs += secnvm::samplingParamSpecs(), plugins);
    for (const std::string &setting : settings) {
        const auto [key, text] = splitSetting(setting);
        values.set(key, text);
    }
    return values;
}

NamedValues
resolveSettings(const ModelSettings &settings, const std::string &scheme)
{
    secnvm::ParamSet values =
        secnvm::nvmm::paramsFor(scheme, givenValues(settings));
    secnvm::applyNvmainConfig(values);
    secnvm::checkMachineParams(values);
    // Building a model shows what else does not fit the scheme.
    secnvm::nvmm::guaranteeOf(scheme, values);

    NamedValues named;
    for (const secnvm::ParamSpec &spec : values.specs())
        named[spec.name] = values.value(spec.name);
    return named;
}

bool
persistsWriteBacks(const ModelSettings &settings, const std::string &scheme)
{
    secnvm::EventQueue events;
    secnvm::IdealDevice device(events);
    secnvm::Stats stats;
    return secnvm::nvmm::SecureMemory(scheme, givenValues(settings), 1, events,
                                      device, stats)
        .persistsWriteBacks();
}

std::vector<std::string>
leftToScheme(const ModelSettings &settings)
{
    const secnvm::ParamSet values = givenValues(settings);
    std::vector<std::string> names;
    for (const secnvm::ParamSpec &spec : values.specs()) {
        if (spec.byScheme && !values.isSet(spec.name))
            names.push_back(spec.name);
    }
    return names;
}

NamedValues
replayOnlyDefaults()
{
    NamedValues named;
    for (const secnvm::ParamSpec &spec : secnvm::machineParamSpecs()) {
        if (spec.replayOnly)
            named[spec.name] = spec.parse(spec.defaultText);
    }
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
            [] { return describeSpecs(secnvm::machineParamSpecs()); });
    api.def("replay_only", &replayOnlyDefaults);
    const auto scheme = pybind11::arg("scheme") = "secure_wb";
    api.def("resolve", &resolveSettings, pybind11::arg("settings"), scheme);
    api.def("check_sampling", [](const ModelSettings &settings) {
        secnvm::checkSampling(givenValues(settings), false);
    });
    api.def("persists_write_backs", &persistsWriteBacks);
    api.def("left_to_scheme", &leftToScheme);
    api.def(
        "device_bytes",
        [](const ModelSettings &settings, const std::string &name) {
            return secnvm::nvmm::deviceBytes(modelValues(settings, name));
        },
        pybind11::arg("settings"), scheme);
    api.def("scheme_name", [](const std::string &name) {
        return secnvm::nvmm::schemeName(name, secnvm::loadedPlugins());
    });
    api.def("load_plugin",
            [](const std::string &library, const std::string &source) {
                secnvm::loadPlugin(library, source);
            });
    api.def("parse_count", &secnvm::parseCount);
}

EmbeddedPyBind scriptApi("secnvm", bindScriptApi, "");

} // anonymous namespace
} // namespace gem5
