#include "mem/secure/machine/params.hh"

#include <string>

#include "mem/secure/base/errors.hh"
#include "mem/secure/base/text.hh"
#include "mem/secure/base/types.hh"
#include "mem/secure/device/device_monitor.hh"

namespace secnvm
{
namespace
{

constexpr uint64_t KiB = 1024;
constexpr uint64_t MiB = 1024 * KiB;

void
declareCore(ParamSpecs &specs)
{
    specs.insert(
        specs.end(),
        {ParamSpec::real("clock_ghz", "4", 0.1, 10, "GHz",
                         "The clock of the core, the caches and the secure "
                         "controller"),
         ParamSpec::count("cores", "1", 1, 8, "cores",
                          "Cores for a program's threads; gem5 needs one for "
                          "each, and a mix has one for each workload instead"),
         ParamSpec::count("issue_width", "8", 1, 12, "instructions",
                          "Instructions that enter, and that retire, in a "
                          "cycle (gem5: every width of the O3 CPU)"),
         ParamSpec::real("trace_ipc", "1.5", 0.01, 12, "instructions a cycle",
                         "The rate of a trace's instructions while nothing "
                         "stalls; it stands for the register dependences and "
                         "micro-ops that a trace lacks, unless gem5 recorded "
                         "it")
             .onlyInReplay(),
         ParamSpec::count("window", "192", 8, 4096, "instructions",
                          "The reorder buffer (gem5: numROBEntries)"),
         ParamSpec::count("load_queue", "32", 2, 1024, "entries",
                          "Loads that have not retired (gem5: LQEntries)"),
         ParamSpec::count("store_buffer", "32", 2, 1024, "entries",
                          "Stores that have not completed in L1 (gem5: "
                          "SQEntries)"),
         ParamSpec::count("store_width", "64", 1, 64, "bytes",
                          "A wider store counts as several; gem5's x86 CPUs "
                          "have 8")
             .onlyInReplay(),
         ParamSpec::count("mispredict_penalty", "12", 0, 1000, "cycles",
                          "From a mispredicted branch's result to the next "
                          "instruction")
             .onlyInReplay(),
         ParamSpec::count("mshrs", "16", 1, 256, "entries",
                          "Lines that a core's L1 can be waiting for (gem5: "
                          "mshrs)")});
}

void
declareCache(ParamSpecs &specs, const std::string &name,
             const std::string &title, const char *size, const char *ways,
             const char *latency)
{
    specs.insert(
        specs.end(),
        {ParamSpec::size(name, size, KiB, 256 * MiB,
                         "The size of the " + title + " (gem5: size)"),
         ParamSpec::count(name + "_ways", ways, 1, 64, "ways",
                          "The associativity of the " + title +
                              " (gem5: assoc)"),
         ParamSpec::count(name + "_latency", latency, 1, 1000, "cycles",
                          "The latency of the " + title +
                              " (gem5: tag_latency, data_latency and "
                              "response_latency)")});
}

void
declarePcm(ParamSpecs &specs)
{
    const auto count = [&](const char *name, const char *value, uint64_t least,
                           uint64_t most, const char *unit, const char *help) {
        specs.push_back(
            ParamSpec::count(name, value, least, most, unit, help));
    };
    const auto time = [&](const char *name, const char *value, double least,
                          const char *help) {
        specs.push_back(ParamSpec::real(name, value, least, 2000, "ns", help));
    };

    specs.push_back(ParamSpec::count(
        "channels", "1", 1, 8, "channels",
        "Channels of device=pcm, which take consecutive "
        "lines in turn; each has the ranks and queues below"));
    count("pcm_ranks", "2", 1, 8, "ranks",
          "Ranks on a channel (gem5: ranks_per_channel)");
    count("pcm_banks", "16", 1, 32, "banks",
          "Banks in a rank (gem5: banks_per_rank)");
    specs.insert(
        specs.end(),
        {ParamSpec::size("pcm_row_size", "8KiB", LineBytes, 64 * KiB,
                         "A bank's row buffer (gem5: device_rowbuffer_size "
                         "times devices_per_rank)"),
         ParamSpec::choice(
             "pcm_page_policy",
             {"open_adaptive", "open", "close_adaptive", "close"},
             "When a row is closed (gem5: page_policy)"),
         ParamSpec::choice("pcm_address_map", {"RoRaBaCoCh", "RoCoRaBaCh"},
                           "Whether consecutive lines share a row, or go to "
                           "consecutive banks (gem5: addr_mapping)")});
    count("pcm_max_row_accesses", "16", 1, 65536, "accesses",
          "Accesses after which a row is closed (gem5: max_accesses_per_row)");
    count("pcm_read_queue", "64", 1, 1024, "entries",
          "The read queue (gem5: read_buffer_size)");
    count("pcm_write_queue", "128", 2, 1024, "entries",
          "The write queue (gem5: write_buffer_size)");
    count("pcm_write_high", "85", 1, 99, "percent",
          "The write queue's level above which writes interrupt reads (gem5: "
          "write_high_thresh_perc)");
    count("pcm_write_low", "50", 0, 98, "percent",
          "The write queue's level above which an idle bus starts writing "
          "(gem5: write_low_thresh_perc)");
    count("pcm_min_writes", "16", 1, 1024, "writes",
          "Writes before the bus turns to waiting reads (gem5: "
          "min_writes_per_switch)");
    count("pcm_min_reads", "16", 1, 1024, "reads",
          "Reads before the bus turns to waiting writes (gem5: "
          "min_reads_per_switch)");
    count("pcm_activation_limit", "4", 1, 32, "activations",
          "Activations of a rank in pcm_txaw (gem5: activation_limit)");

    time("pcm_frontend", "10", 0,
         "The controller's delay for every read (gem5: "
         "static_frontend_latency)");
    time("pcm_backend", "10", 0,
         "Its further delay for a read that reaches a bank (gem5: "
         "static_backend_latency)");
    time("pcm_trcd", "55", 0, "Activation to access (gem5: tRCD)");
    time("pcm_tcl", "12.5", 0, "Access to first data (gem5: tCL)");
    time("pcm_tburst", "5", 0.1, "One line on the bus (gem5: tBURST)");
    time("pcm_twr", "150", 0, "End of a write to precharge (gem5: tWR)");
    time("pcm_twp", "0", 0,
         "The write pulse, for which each write holds its bank (gem5: added "
         "to tWR)");
    time("pcm_txaw", "50", 0, "The activation window (gem5: tXAW)");
    time("pcm_trfc", "5", 0,
         "One refresh; both engines raise it to at least tCL + tBURST - tRTP "
         "- tRP + 0.1, as gem5 needs (gem5: tRFC)");
    time("pcm_trp", "2.5", 0, "Precharge to activation (gem5: tRP)");
    time("pcm_tras", "55", 0, "Activation to precharge (gem5: tRAS)");
    time("pcm_trtp", "7.5", 0, "Read to precharge (gem5: tRTP)");
    time("pcm_trrd", "5", 0, "Between activations of a rank (gem5: tRRD)");
    time("pcm_twtr", "7.5", 0, "Write to read in one rank (gem5: tWTR)");
    time("pcm_trtw", "2.5", 0, "Read to write in one rank (gem5: tRTW)");
    time("pcm_tcs", "2.5", 0, "From one rank to another (gem5: tCS)");
    specs.push_back(ParamSpec::real("pcm_trefi", "7800", 2500, 1e9, "ns",
                                    "Between refreshes (gem5: tREFI)"));

    const auto energy = [&](const char *name, const char *value,
                            const char *unit, const std::string &help) {
        specs.push_back(ParamSpec::real(name, value, 0, 1e6, unit,
                                        help + " (gem5 reports no energy)"));
    };
    energy("pcm_activate_energy", "0.0812", "nJ", "Opening a row");
    energy("pcm_read_energy", "0.001616", "nJ", "Reading a line from a row");
    energy("pcm_write_energy", "41.6", "nJ", "Writing a line of ciphertext");
    energy("pcm_standby_power", "36", "mW", "What a rank draws at all times");
}

void
checkCache(const ParamSet &params, const std::string &name)
{
    const uint64_t ways = params.count(name + "_ways");
    if (params.count(name) % (ways * LineBytes) != 0) {
        throw InputError(
            name + " must be a multiple of " + formatSize(ways * LineBytes) +
            " (" + name + "_ways=" + std::to_string(ways) +
            " lines of 64 bytes), not " + formatSize(params.count(name)));
    }
}

void
checkPowerOfTwo(const ParamSet &params, const std::string &name)
{
    const uint64_t value = params.count(name);
    if ((value & (value - 1)) != 0) {
        throw InputError(name + " must be a power of two, not " +
                         std::to_string(value));
    }
}

} // anonymous namespace

ParamSpecs
machineParamSpecs()
{
    ParamSpecs specs;
    declareCore(specs);
    declareCache(specs, "l1", "L1 data cache", "64KiB", "8", "2");
    declareCache(specs, "l2", "L2 cache", "512KiB", "16", "20");
    declareCache(specs, "llc", "last-level cache", "4MiB", "32", "30");
    specs.push_back(
        ParamSpec::choice(
            "page_map", {"first_touch", "random", "identity"},
            "How virtual pages get physical ones: in order of first use, at "
            "random, or unchanged")
            .onlyInReplay());
    specs.push_back(ParamSpec::choice(
        "persistent", {"all", "mapped"},
        "What persists: all but the stacks, unless the program marks "
        "ranges; "
        "or only its shared file mappings and the ranges that it marks"));
    specs.push_back(
        ParamSpec::choice("trace_level", {"auto", "core", "memory"},
                          "Whether a trace that could be of either "
                          "level goes through the caches, "
                          "or straight to the controller")
            .onlyInReplay());
    specs.push_back(ParamSpec::choice(
        "device", {"pcm", "ideal", "nvmain"},
        "The memory behind the controller; ideal has no latency and no limit "
        "of bandwidth"));
    for (const ParamSpec &spec : deviceParamSpecs())
        specs.push_back(spec);
    declarePcm(specs);
    return specs;
}

void
checkMachineParams(const ParamSet &params)
{
    for (const char *cache : {"l1", "l2", "llc"})
        checkCache(params, cache);
    for (const char *name :
         {"channels", "pcm_ranks", "pcm_banks", "pcm_row_size"})
        checkPowerOfTwo(params, name);
    if (params.count("channels") > 1 && !params.is("device", "pcm")) {
        throw InputError(
            "channels=" + std::to_string(params.count("channels")) +
            " needs device=pcm: " +
            (params.is("device", "ideal")
                 ? "device=ideal has no limit of bandwidth"
                 : "device=nvmain takes its channels from CHANNELS in "
                   "nvmain_config"));
    }
    if (params.count("pcm_write_low") >= params.count("pcm_write_high")) {
        throw InputError("pcm_write_low (" +
                         std::to_string(params.count("pcm_write_low")) +
                         ") must be below pcm_write_high (" +
                         std::to_string(params.count("pcm_write_high")) + ")");
    }
}

} // namespace secnvm
