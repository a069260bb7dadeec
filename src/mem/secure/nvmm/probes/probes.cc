#include "mem/secure/nvmm/probes/probes.hh"

#include "mem/secure/base/errors.hh"

namespace secnvm::nvmm
{
ParamSpecs
Probes::paramSpecs()
{
    ParamSpecs specs = CrashChecker::paramSpecs();
    specs.insert(specs.begin(),
                 {ParamSpec::flag("functional", false,
                                  "Memory holds real ciphertext, counters, "
                                  "MACs and hashes, and reads verify them"),
                  FaultInjector::paramSpec()});
    specs.push_back(Battery::paramSpec());
    specs.push_back(ParamSpec::count(
        "timeline_persists", "0", 0, 1000000, "persists",
        "Persists whose steps are recorded; `secnvm timeline` sets it"));
    specs.push_back(ParamSpec::text(
        "probe_dir", "",
        "Folder for SCHEME.timeline and SCHEME.image, the memory recovered at "
        "crash_cycle; the commands set it"));
    return specs;
}

void
Probes::check(const ParamSet &params)
{
    const bool crashes = !params.is("crash_points", "none");
    const std::string &fault = params.text("fault");
    if (!crashes && fault != "none" && !FaultInjector::isAttack(fault))
        throw InputError("fault=" + fault +
                         " happens in a crash; use `secnvm crash`");
    if (!crashes && (!params.is("crash_cycle", "any") ||
                     !params.is("crash_when", "any_cycle") ||
                     !params.is("crash_checks", "basic")))
        throw InputError(
            "crash_cycle, crash_when and crash_checks need crash_points; use "
            "`secnvm crash`");
    if (fault != "none" && params.is("crash_checks", "all"))
        throw InputError("crash_checks=all tampers with honest images, so it "
                         "cannot go with fault=" +
                         fault);
    if (!params.flag("functional") && (crashes || fault != "none"))
        throw InputError((crashes ? "a crash" : "fault=" + fault) +
                         " needs functional=true");
    if (params.count("timeline_persists") > 0 &&
        params.text("probe_dir").empty())
        throw InputError(
            "timeline_persists needs probe_dir; use `secnvm timeline`");
}

Probes::Probes(Context &context, const ParamSet &params,
               const CrashChecker::Subject &subject)
    : params(params), info(subject.info), random(params.count("seed") ^ 0x7a1e)
{
    check(params);
    if (const uint64_t limit = params.count("timeline_persists")) {
        timeline = std::make_unique<Timeline>(context, limit);
        context.observers.add(*timeline);
    }
    if (!params.flag("functional"))
        return;

    cipher = std::make_unique<MemoryCipher>(context.organization,
                                            params.count("seed"));
    domain = std::make_unique<PersistenceDomain>(*cipher);
    if (const Restart *restart = subject.restart) {
        domain->registers = restart->registers;
        restart->blocks.forEach([&](Addr addr, const LineData &block) {
            domain->write(addr, block);
        });
    }
    const bool crashes = !params.is("crash_points", "none");
    // Plain memory has no tuple to break, and nothing that could notice.
    if (!params.is("fault", "none") && context.traits.secure)
        faults = std::make_unique<FaultInjector>(context, params, *domain,
                                                 !crashes);
    if (crashes) {
        if (context.traits.battery)
            drained = std::make_unique<PersistenceDomain>(*domain);
        checker = std::make_unique<CrashChecker>(context, params, subject,
                                                 drained ? *drained : *domain,
                                                 *domain, faults.get());
        context.observers.add(*checker);
    }
    if (faults)
        context.observers.add(*faults);
    content = std::make_unique<ContentLayer>(context, *domain);
    if (subject.restart) {
        for (const auto &[addr, block] : subject.restart->reloaded)
            content->metadata.chip(addr) = block;
    }
    if (drained) {
        battery = std::make_unique<Battery>(context, params, *content, *domain,
                                            *drained);
        context.observers.add(*battery);
        checker->onCrash = [this] { battery->drain(); };
    }
}

Store
Probes::withValue(Store store)
{
    for (unsigned word = 0; word * sizeof(uint64_t) < store.size; word++)
        setWord(value, word, random.next());
    store.data = value.data();
    return store;
}

void
Probes::mapPage(Addr virtual_address, Addr physical)
{
    if (checker)
        checker->mapPage(virtual_address, physical);
}

void
Probes::publish(bool idle)
{
    if (checker)
        checker->publish(idle);
    if (timeline)
        timeline->save(params.text("probe_dir") + "/" + info.name +
                       ".timeline");
}

} // namespace secnvm::nvmm
