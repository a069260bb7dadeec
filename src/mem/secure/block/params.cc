#include "mem/secure/block/params.hh"

#include "mem/secure/block/policy.hh"

namespace secnvm::block
{

ParamSpecs
paramSpecs()
{
    constexpr uint64_t Many = 1'000'000'000'000;
    std::vector<std::string> policies{"sync"};
    for (const auto &policy : Policies::all()) {
        if (policy.first != policies.front())
            policies.push_back(policy.first);
    }
    ParamSpec host = ParamSpec::text("host", "dmt-paper",
                                     "The host's costs: a built-in profile, "
                                     "or a file from secnvm calibrate");
    host.words = builtInHosts();

    ParamSpecs specs{
        ParamSpec::size("capacity", "64GiB", BlockBytes, MaxCapacity,
                        "The disk's data; for a trace, by default the power "
                        "of two that holds it"),
        ParamSpec::count("tree_arity", "2", 2, MaxArity, "",
                         "Children of a node"),
        ParamSpec::choice("policy", policies,
                          "When the tree is updated and verified"),
        ParamSpec::flag(
            "merge_paths", false,
            "Blocks that are updated together hash each shared ancestor once"),
        ParamSpec::real("cache_ratio", "0.1", 0, 1, "",
                        "The share of the tree's hashes that the cache holds"),
        ParamSpec::flag("ideal_metadata", false,
                        "The hash cache never misses"),
        ParamSpec::flag("flush_metadata", true,
                        "A flush writes dirty nodes back; without them a "
                        "crash loses the tree"),
        ParamSpec::count("io_depth", "1", 1, 1024, "",
                         "Requests that each thread keeps outstanding"),
        ParamSpec::count("threads", "1", 1, 256, "",
                         "Threads that issue and process requests"),
        ParamSpec::flag(
            "overlap", false,
            "Hashing overlaps device time: the lock covers only the tree"),
        ParamSpec::count(
            "device_channels", "1", 1, 1024, "",
            "Requests that the device serves at once, each at full speed"),
        ParamSpec::count(
            "ios", "200000", 1, Many, "",
            "Reads, writes and trims to measure; for a trace, all by default"),
        ParamSpec::count("warmup_ios", "0", 0, Many, "",
                         "Those to run first, unmeasured"),
        ParamSpec::size("io_size", "32KiB", SectorBytes, MaxTransferBytes,
                        "A generated request"),
        ParamSpec::real("read_ratio", "0.01", 0, 1, "",
                        "The share of generated requests that are reads"),
        ParamSpec::count(
            "fsync_period", "0", 0, Many, "writes",
            "Between flushes, besides those of a trace; 0: never"),
        ParamSpec::text(
            "volume", "all",
            "The one volume of a trace to run; all lays them end to end"),
        ParamSpec::flag(
            "scale_offsets", false,
            "Shrink the offsets of a trace that is larger than capacity"),
        ParamSpec::count(
            "timeline", "0", 0, 1000, "windows",
            "Also report this many windows of equal I/Os, as window_N_*"),
        ParamSpec::flag("leaf_depths", false,
                        "Also report the final tree's blocks by depth, as "
                        "leaves_at_depth_N"),
        ParamSpec::flag("functional", false,
                        "Carry real data, AES-GCM and keyed SHA-256"),
        ParamSpec::choice(
            "attack", {"none", "corrupt", "relocate", "replay", "rollback"},
            "One attack on the device; needs functional"),
        ParamSpec::count("attack_after", "1000", 0, Many, "",
                         "Measured I/Os before the attacker starts"),
        ParamSpec::count("seed", "1", 0, ~uint64_t(0), "",
                         "Of the workload, the splays and the keys"),
    };
    const auto append = [&](const ParamSpecs &more) {
        specs.insert(specs.end(), more.begin(), more.end());
    };
    for (const auto &scheme : Schemes::all())
        append(scheme.second.params);
    for (const auto &policy : Policies::all())
        append(policy.second.params);
    append({host});
    append(costSpecs());
    return specs;
}

void
resolveParams(ParamSet &params)
{
    resolveCosts(params);
    if (!params.is("attack", "none") && !params.flag("functional"))
        throw InputError(
            "attack=" + params.text("attack") +
            " changes the disk's content, so it needs functional=true");
}

} // namespace secnvm::block
