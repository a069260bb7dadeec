// secnvm._native.nvmm: the secure NVMM model on the replay engine.

#include <deque>
#include <fstream>

#include "mem/secure/device/nvmain_params.hh"
#include "mem/secure/nvmm/crash/attacker.hh"
#include "mem/secure/nvmm/crash/recovery_bill.hh"
#include "mem/secure/nvmm/scheme.hh"
#include "mem/secure/nvmm/secure_memory.hh"
#include "python/bindings/binding.hh"
#include "replay/mix.hh"
#include "replay/requests/bypass.hh"
#include "replay/run.hh"
#include "replay/threads.hh"
#include "workloads/profile/profiles.hh"
#include "workloads/trace/marked_source.hh"
#include "workloads/trace/open.hh"
#include "workloads/trace/thread_splitter.hh"

namespace secnvm::bindings
{
namespace
{

using namespace py::literals;
using WithoutGil = py::call_guard<py::gil_scoped_release>;

// Notes name files, whose names need not be UTF-8.
std::vector<py::bytes>
asBytes(const std::vector<std::string> &notes)
{
    return {notes.begin(), notes.end()};
}

py::dict
guarantee(const std::string &scheme, const ParamSet &params)
{
    const nvmm::Guarantee promised = nvmm::guaranteeOf(scheme, params);
    return py::dict("recovers"_a = promised.recoveryName(),
                    "detects"_a = promised.attackNames());
}

std::pair<double, double>
recoverySeconds(const std::map<std::string, double> &stats,
                const ParamSet &params)
{
    const auto count = [&](const std::string &name) {
        return static_cast<uint64_t>(stats.at("recovery_" + name));
    };
    const nvmm::RecoveryBill bill{count("reads"), count("writes"),
                                  count("hashes"), count("decryptions"),
                                  count("depth")};
    return {bill.streamedSeconds(params), bill.serialSeconds(params)};
}

py::list
listStats(const replay::RunResult &result)
{
    py::list stats;
    for (const replay::Measurement &stat : result.stats) {
        const py::float_ value(stat.value);
        stats.append(py::make_tuple(StatInfo(stat),
                                    stat.integral ? py::object(py::int_(value))
                                                  : py::object(value)));
    }
    return stats;
}

std::vector<replay::RunResult>
runReplay(workloads::TraceSource &source, const ParamSet &params,
          std::vector<std::string> names, uint64_t skip, uint64_t warmup,
          uint64_t instructions, uint64_t samples, unsigned threads,
          const py::object &progress)
{
    replay::RunOptions options;
    options.schemes = std::move(names);
    options.skip = skip;
    options.warmup = warmup;
    options.instructions = instructions;
    options.samples = samples;
    options.threads = threads;
    options.progress = progressHook(progress);

    const py::gil_scoped_release unlock;
    return replay::run(source, params, options);
}

py::list
replayMix(
    const std::vector<std::pair<workloads::TraceSource *, uint64_t>> &given,
    const ParamSet &params, const std::string &scheme, uint64_t warmup,
    uint64_t instructions, const py::object &progress)
{
    std::vector<replay::MixMember> members;
    members.reserve(given.size());
    for (const auto &[source, skip] : given)
        members.push_back({source, skip});
    replay::RunOptions options;
    options.schemes = {scheme};
    options.warmup = warmup;
    options.instructions = instructions;
    options.progress = progressHook(progress);

    replay::RunResult result;
    {
        const py::gil_scoped_release unlock;
        result = replay::runMix(members, params, options);
    }
    return listStats(result);
}

void
splitThreads(workloads::TraceSource &source, const ParamSet &params,
             const std::vector<std::string> &paths, uint64_t skip,
             uint64_t warmup, uint64_t instructions,
             const py::object &progress)
{
    const workloads::SplitOptions options{params.is("persistent", "mapped"),
                                          skip,
                                          warmup,
                                          instructions,
                                          progressHook(progress),
                                          params.is("page_map", "identity")};
    const py::gil_scoped_release unlock;
    std::deque<std::ofstream> files;
    std::vector<workloads::TraceWriter> writers;
    writers.reserve(paths.size());
    for (const std::string &path : paths)
        writers.emplace_back(files.emplace_back(path, std::ios::binary), path);
    workloads::splitThreads(source, writers, options);
}

py::list
replayThreads(const std::vector<workloads::TraceSource *> &cores,
              const std::string &name, const ParamSet &params,
              const std::string &scheme, uint64_t warmup,
              const py::object &progress)
{
    replay::RunOptions options;
    options.schemes = {scheme};
    options.warmup = warmup;
    options.progress = progressHook(progress);

    replay::RunResult result;
    {
        const py::gil_scoped_release unlock;
        result = replay::runThreads(cores, name, params, options);
    }
    return listStats(result);
}

void
fillNvmm(py::module_ &module)
{
    const py::class_<workloads::TraceSource> source(module, "TraceSource");
    py::class_<workloads::TraceFile>(module, "TraceFile", source)
        .def("format", &workloads::TraceFile::format)
        .def("filtered", &replay::bypassesCaches)
        .def("notes",
             [](workloads::TraceFile &file, const ParamSet &params) {
                 return asBytes(replay::traceNotes(file, params));
             })
        .def("warnings",
             [](workloads::TraceFile &file) {
                 std::vector<std::string> all = file.warnings();
                 for (std::string &more : workloads::findingWarnings(file))
                     all.push_back(std::move(more));
                 return asBytes(all);
             })
        .def("sha256", &workloads::TraceFile::sha256, WithoutGil());

    py::class_<Window>(module, "Window")
        .def(py::init<uint64_t, uint64_t, uint64_t, double>(),
             "instructions"_a, "weight"_a, "cycles"_a, "error"_a)
        .def_readonly("instructions", &Window::instructions)
        .def_readonly("weight", &Window::weight)
        .def_readonly("cycles", &Window::cycles)
        .def_readonly("error", &Window::error);
    py::class_<Sampling>(module, "Sampling")
        .def(py::init<std::vector<Window>, uint64_t, bool, double, double,
                      double, double>(),
             "windows"_a, "detailed_instructions"_a, "warmed_scheme"_a,
             "unseen_persists"_a, "uncut_share"_a, "seen_traffic"_a,
             "unfilled"_a)
        .def_readonly("windows", &Sampling::windows)
        .def_readonly("detailed_instructions", &Sampling::detailedInstructions)
        .def_readonly("warmed_scheme", &Sampling::warmedScheme)
        .def_readonly("unseen_persists", &Sampling::unseenPersists)
        .def_readonly("uncut_share", &Sampling::uncutShare)
        .def_readonly("seen_traffic", &Sampling::seenTraffic)
        .def_readonly("unfilled", &Sampling::unfilled);
    py::class_<replay::RunResult>(module, "RunResult")
        .def_readonly("scheme", &replay::RunResult::scheme)
        .def_property_readonly("stats", &listStats)
        .def_readonly("sampling", &replay::RunResult::sampling);

    declareModel<nvmm::SchemeInfo>(module, &replay::paramSpecs);
    module.def("params_for", &nvmm::paramsFor);
    module.def("ignores_flushes",
               [](const std::string &scheme, const ParamSet &params) {
                   return nvmm::ignoresFlushes(scheme, params.plugins());
               });
    module.def("guarantee", &guarantee);
    module.def("unread_params", &nvmm::unreadParams);
    module.def("recovery_seconds", &recoverySeconds);
    module.def("offline_attacks", [] {
        std::vector<std::string> descriptions;
        for (const auto &attack : nvmm::Attacker::attacks())
            descriptions.emplace_back(attack.what);
        return descriptions;
    });
    module.def("resolve_params", &replay::resolveParams);
    module.def("device_notes", [](ParamSet &params) {
        return asBytes(applyNvmainConfig(params));
    });
    module.def("profile_names", &workloads::profileNames);
    module.def("open_profile", &workloads::openProfile);
    module.def(
        "open_trace",
        [](const std::string &path, const std::string &name) {
            // The hook lets Ctrl-C through while a traced program is silent.
            return workloads::openTrace(path, name, [] {
                const py::gil_scoped_acquire lock;
                if (PyErr_CheckSignals() != 0)
                    throw py::error_already_set();
            });
        },
        WithoutGil());
    module.def("replay_mix", &replayMix, "members"_a, "params"_a, "scheme"_a,
               py::kw_only(), "warmup"_a = 0, "instructions"_a = 0,
               "progress"_a = py::none());
    module.def("split_threads", &splitThreads, "source"_a, "params"_a,
               "paths"_a, py::kw_only(), "skip"_a, "warmup"_a,
               "instructions"_a, "progress"_a);
    module.def("replay_threads", &replayThreads, "cores"_a, "name"_a,
               "params"_a, "scheme"_a, py::kw_only(), "warmup"_a,
               "progress"_a);
    module.def("replay", &runReplay, "source"_a, "params"_a, "schemes"_a,
               py::kw_only(), "skip"_a = 0, "warmup"_a = 0,
               "instructions"_a = 0, "samples"_a = 0, "threads"_a = 0,
               "progress"_a = py::none());
}

const Submodule Nvmm("nvmm", fillNvmm);

} // anonymous namespace
} // namespace secnvm::bindings
