// secnvm._native.block: the block layer on the replay engine.

#include <chrono>

#include "mem/secure/block/params.hh"
#include "python/bindings/binding.hh"
#include "replay/block/driver.hh"
#include "replay/block/trace.hh"

namespace secnvm::bindings
{
namespace
{

py::dict
diskSchemes()
{
    py::dict helps;
    for (const auto &[name, scheme] : block::Schemes::all())
        helps[name.c_str()] = scheme.help;
    return helps;
}

std::vector<std::pair<StatInfo, double>>
runDisk(const block::Workload &workload, const ParamSet &params,
        const std::string &scheme, const py::object &progress)
{
    std::vector<std::pair<StatInfo, double>> stats;
    const auto hook = progressHook(progress);
    const py::gil_scoped_release unlock;
    block::replayDisk(workload, params, scheme, hook, [&](const Stat &stat) {
        stats.emplace_back(stat, stat.value());
    });
    return stats;
}

// Microseconds for each of `calls` calls.
template <typename Work>
double
timeCalls(uint64_t calls, const Work &work)
{
    using Clock = std::chrono::steady_clock;
    const auto start = Clock::now();
    for (uint64_t i = 0; i < calls; i++)
        work();
    const std::chrono::duration<double, std::micro> spent =
        Clock::now() - start;
    return spent.count() / double(calls);
}

double
timeHash(size_t bytes, uint64_t calls)
{
    const Digest key{};
    HmacSha256 hmac(key.data(), key.size());
    std::vector<uint8_t> input(bytes + 1);
    return timeCalls(calls, [&] { input[0] = hmac(input.data(), bytes)[0]; });
}

double
timeAead(uint64_t calls)
{
    AesGcm cipher(Block128{});
    block::BlockData data{};
    return timeCalls(calls, [&] {
        cipher.seal({}, "0", data.data(), data.data(), data.size());
    });
}

void
fillBlock(py::module_ &module)
{
    using block::BlockTrace;
    const py::class_<block::Workload> workload(module, "Workload");
    py::class_<BlockTrace>(module, "Trace", workload)
        .def(py::init([](const std::string &path, const std::string &format,
                         ParamSet &params, const py::object &progress) {
            const auto hook = progressHook(progress);
            const py::gil_scoped_release unlock;
            return std::make_unique<BlockTrace>(path, format, params, hook);
        }))
        .def_readonly("format", &BlockTrace::format)
        .def_readonly("sha256", &BlockTrace::sha256)
        .def("notes", [](const BlockTrace &trace) {
            return std::vector<py::bytes>(trace.notes.begin(),
                                          trace.notes.end());
        });

    module.def("default_params", [] { return ParamSet(block::paramSpecs()); });
    module.def("resolve_params", &block::resolveParams);
    module.def("cost_specs", &block::costSpecs);
    module.def("built_in_hosts", &block::builtInHosts);
    module.def("schemes", &diskSchemes);
    module.def("is_generated", &block::isGenerated);
    module.def("generate", &block::generate);
    module.def("replay", &runDisk);
    module.def("time_hash", &timeHash);
    module.def("time_aead", &timeAead);
}

const Submodule BlockModule("block", fillBlock);

} // anonymous namespace
} // namespace secnvm::bindings
