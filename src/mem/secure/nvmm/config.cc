#include "mem/secure/nvmm/config.hh"

#include <algorithm>

#include "mem/secure/base/errors.hh"
#include "mem/secure/base/text.hh"
#include "mem/secure/nvmm/organization/memory_layout.hh"

namespace secnvm::nvmm
{
namespace
{

constexpr uint64_t KiB = 1024;
constexpr uint64_t GiB = KiB * KiB * KiB;

ParamSpec
latency(const char *name, const char *cycles, const char *help)
{
    return ParamSpec::count(name, cycles, 0, 100000, "cycles", help);
}

ParamSpec
entries(const char *name, const char *count, const char *help)
{
    return ParamSpec::count(name, count, 1, 16384, "entries", help);
}

ParamSpec
cache(const char *name, const char *size, const char *help)
{
    return ParamSpec::size(name, size, LineBytes, GiB / 4, help);
}

uint64_t
cacheBytes(const ParamSet &params, const std::string &name)
{
    const uint64_t lines =
        wholeUnits(params, name, LineBytes, "a block") / LineBytes;
    const uint64_t ways = std::min(lines, params.count("metadata_ways"));
    return wholeUnits(params, name, ways * LineBytes,
                      "a set of metadata_ways blocks");
}

} // anonymous namespace

uint64_t
wholeUnits(const ParamSet &params, const std::string &name, uint64_t unit,
           const std::string &what)
{
    const uint64_t bytes = params.count(name);
    if (bytes % unit != 0) {
        throw InputError(name + " must be a multiple of " + formatSize(unit) +
                         " (" + what + "), not " + formatSize(bytes));
    }
    return bytes;
}

ParamSpecs
controllerParamSpecs()
{
    return {
        ParamSpec::count("seed", "1", 0, ~uint64_t(0) >> 1, "",
                         "Seed of everything that is random"),
        ParamSpec::size("capacity", "8GiB", PageBytes, 1024 * KiB * GiB,
                        "Protected data; the metadata lies above it"),
        ParamSpec::count("tree_arity", "8", 2, 64, "children",
                         "Hashes in one block of the Bonsai Merkle tree")
            .of("scheduler"),
        ParamSpec::count("tree_levels", "9", 1, MaxTreeLevels, "levels",
                         "Hashes from a counter block to the root; auto takes "
                         "the fewest that cover capacity")
            .orWord("auto")
            .of("scheduler")
            .schemesChoose(),
        latency("mac_latency", "40", "One MAC, or one hash of a tree node")
            .of("scheduler"),
        latency("aes_latency", "40",
                "Encrypting one line, or generating its pad")
            .of("controller"),
        latency("persist_latency", "52", "From the core to the WPQ, pipelined")
            .of("persist_unit"),
        cache("counter_cache", "128KiB", "Cache of counter blocks")
            .of("cache"),
        cache("mac_cache", "128KiB", "Cache of MAC blocks").of("cache"),
        cache("bmt_cache", "128KiB", "Cache of tree blocks").of("cache"),
        cache("metadata_cache", "separate",
              "One cache for counter, MAC and tree blocks, in place of those "
              "three")
            .orWord("separate")
            .of("controller"),
        ParamSpec::count("metadata_ways", "8", 1, 256, "ways",
                         "Associativity of the metadata caches")
            .of("controller"),
        ParamSpec::flag("ideal_metadata", false,
                        "The metadata caches never miss")
            .of("controller"),
        entries("wpq_entries", "32",
                "Persists that the write pending queue holds")
            .of("controller"),
        entries("ptt_entries", "64",
                "Tree updates that the persist tracking table holds")
            .of("scheduler"),
        entries("ett_entries", "2",
                "Epochs of one core in progress, the open one included")
            .of("scheduler"),
        entries("read_entries", "64",
                "Reads that may be in flight or awaiting verification")
            .of("controller"),
        ParamSpec::count(
            "epoch_size", "32", 0, 1000000000, "stores",
            "Persistent stores that close an epoch; 0 for fences only")
            .of("persist_unit"),
        ParamSpec::choice("fence", {"buffered", "durable"},
                          "Stores after an epoch wait only while the ETT is "
                          "full, or until the epoch is durable")
            .of("persist_unit"),
        ParamSpec::choice("flush", {"auto", "explicit"},
                          "An epoch persists every line that it dirtied, or "
                          "only the flushed ones")
            .of("persist_unit"),
        ParamSpec::flag("persist_stack", false,
                        "Stores to the stack persist too")
            .of("persist_unit"),
        ParamSpec::flag("charge_overflow", true,
                        "Re-encrypting a page after a counter overflow takes "
                        "time and traffic")
            .of("controller"),
        ParamSpec::size("scheme_region", "256MiB", PageBytes, 1024 * GiB,
                        "NVM set aside for a scheme's own use, such as a log; "
                        "star and synergy raise it to what they need"),
    };
}

Config::Config(const ParamSet &params, const MemoryLayout &layout)
    : capacity(layout.capacity),
      schemeRegion(layout.end() - layout.schemeBase()),
      treeArity(params.count("tree_arity")), treeLevels(layout.tree.levels()),
      macLatency(params.count("mac_latency")),
      aesLatency(params.count("aes_latency")),
      persistLatency(params.count("persist_latency")),
      counterCache(cacheBytes(params, "counter_cache")),
      macCache(cacheBytes(params, "mac_cache")),
      bmtCache(cacheBytes(params, "bmt_cache")),
      metadataCache(params.is("metadata_cache", "separate")
                        ? 0
                        : cacheBytes(params, "metadata_cache")),
      metadataWays(params.count("metadata_ways")),
      idealMetadata(params.flag("ideal_metadata")),
      wpqEntries(params.count("wpq_entries")),
      pttEntries(params.count("ptt_entries")),
      ettEntries(params.count("ett_entries")),
      readEntries(params.count("read_entries")),
      epochSize(params.count("epoch_size")),
      durableFence(params.is("fence", "durable")),
      explicitFlush(params.is("flush", "explicit")),
      persistStack(params.flag("persist_stack")),
      chargeOverflow(params.flag("charge_overflow"))
{}

} // namespace secnvm::nvmm
