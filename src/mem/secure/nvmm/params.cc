#include "mem/secure/nvmm/params.hh"

#include <algorithm>

#include "mem/secure/nvmm/controller/front_end.hh"
#include "mem/secure/nvmm/probes/probes.hh"

namespace secnvm::nvmm
{

namespace
{

void
applyDefaults(const SchemeInfo &info, ParamSet &params)
{
    for (const auto &[name, value] : info.defaults) {
        const auto allowed = [&name = name](const ParamSpec &spec) {
            return spec.byScheme && spec.name == name;
        };
        if (std::none_of(params.specs().begin(), params.specs().end(),
                         allowed) ||
            (name == "tree_levels" && value != "auto")) {
            throw InputError("a scheme may choose only its parts and "
                             "tree_levels=auto, not " +
                             quote(name + "=" + value));
        }
        if (!params.isSet(name))
            params.set(name, value);
    }
    if (info.traits.persistency == Persistency::None)
        params.set("persist_on", "writeback");
    if (!info.traits.secure) {
        for (const char *part : {"counters", "cipher", "macs", "tree"})
            params.set(part, "none");
    }
}

} // anonymous namespace

ParamSpecs
paramSpecs(const Plugins &plugins)
{
    ParamSpecs specs = controllerParamSpecs();
    specs += Organization::paramSpecs(plugins);
    specs += CryptoWork::paramSpecs();
    specs += {partChoice<FrontEnd>("store",
                                   "What is a persist: a store, or only a "
                                   "line that is flushed or evicted",
                                   plugins)};
    specs += Parts<FrontEnd>::params(plugins);
    specs += Probes::paramSpecs();
    specs += Schemes::params(plugins);
    return specs;
}

ParamSet
paramsFor(const std::string &scheme, ParamSet params)
{
    const SchemeInfo &info = Schemes::find("scheme", scheme, params.plugins());
    Probes::check(params);
    return forScheme(info.name, [&] {
        applyDefaults(info, params);
        const Organization parts(params);
        const Config config(params, parts.layout);
        if (const uint64_t bytes = info.regionNeeded(parts.layout);
            bytes > config.schemeRegion) {
            params.set(
                "scheme_region",
                std::to_string((pageNumber(bytes - 1) + 1) * PageBytes));
        }
        params.set("tree_levels", std::to_string(config.treeLevels));
        return params;
    });
}

std::set<std::string>
unreadParams(const std::vector<std::string> &schemes, ParamSet params)
{
    std::set<std::string> unread = {"epoch_size", "ett_entries", "flush"};
    std::set<std::string> read;
    params.reads = &read;
    bool stores_persist = false;
    for (const std::string &scheme : schemes) {
        guaranteeOf(scheme, params);
        const SchemeInfo &info =
            Schemes::find("scheme", scheme, params.plugins());
        for (const ParamSpec &own : info.params) {
            // OrderedUpdates reads this one only if the tree gives a choice.
            if (own.name != "update_order")
                read.insert(own.name);
        }
        if (info.traits.persistency == Persistency::Epoch)
            unread.clear();
        stores_persist |=
            !paramsFor(scheme, params).is("persist_on", "writeback");
    }
    if (!stores_persist)
        unread.insert("persist_latency");
    for (const ParamSpec &spec : Schemes::params(params.plugins())) {
        if (!read.count(spec.name))
            unread.insert(spec.name);
    }
    return unread;
}

std::vector<SchemeSummary>
schemeSummaries(const Plugins &plugins)
{
    std::vector<SchemeSummary> summaries;
    for (const auto &[name, info] : Schemes::all(plugins))
        summaries.push_back({name, info.help});
    return summaries;
}

std::string
schemeName(const std::string &name, const Plugins &plugins)
{
    return Schemes::find("scheme", name, plugins).name;
}

bool
ignoresFlushes(const std::string &scheme, const Plugins &plugins)
{
    return Schemes::find("scheme", scheme, plugins).traits.battery;
}

uint64_t
deviceBytes(const ParamSet &params)
{
    return Organization(params).layout.end();
}

} // namespace secnvm::nvmm
