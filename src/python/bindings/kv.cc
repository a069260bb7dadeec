// secnvm._native.kv: the verified key-value store under YCSB.

#include "python/bindings/binding.hh"
#include "replay/kv/measure.hh"
#include "replay/kv/ycsb.hh"

namespace secnvm::bindings
{
namespace
{

template <typename Named>
py::dict
helpByName(const std::vector<Named> &all)
{
    py::dict helps;
    for (const Named &each : all)
        helps[py::str(each.name)] = each.help;
    return helps;
}

py::list
simulateKv(const std::string &workload, const std::string &scheme,
           const ParamSet &params, const py::object &progress)
{
    const auto hook = progressHook(progress);
    std::optional<kv::Store> store;
    {
        const py::gil_scoped_release unlock;
        kv::runYcsb(workload, params, store.emplace(scheme, params), hook);
    }
    py::list stats;
    for (const Stat &stat : store->stats().all()) {
        py::object value = py::float_(stat.value());
        if (stat.integral)
            value = py::int_(value);
        stats.append(py::make_tuple(StatInfo(stat), value));
    }
    return stats;
}

void
fillKv(py::module_ &module)
{
    module.def("default_params", [] { return ParamSet(kv::paramSpecs()); });
    module.def("cost_params", [] { return ParamSet(kv::costSpecs()); });
    module.def("check_params", &kv::checkParams);
    module.def("schemes", [] { return helpByName(kv::registeredSchemes()); });
    module.def("workloads", [] { return helpByName(kv::workloads()); });
    module.def("simulate", &simulateKv);
    module.def("measure_costs", &kv::measureCosts,
               py::call_guard<py::gil_scoped_release>());
}

const Submodule Kv("kv", fillKv);

} // anonymous namespace
} // namespace secnvm::bindings
