#include "mem/secure/nvmm/crash/fault_injector.hh"

namespace secnvm::nvmm
{
namespace
{

void
alterCounter(CrashImage &image, Addr line, const LineData &from)
{
    const CounterFormat &format = *image.organization.counters;
    LineData block = image.peek(image.layout.counterAddr(line));
    format.write(block, line, format.read(from, line));
    image.alter(image.layout.counterAddr(line), block);
}

} // anonymous namespace

ParamSpec
FaultInjector::paramSpec()
{
    return ParamSpec::choice(
        "fault",
        {"none", "drop_root", "drop_mac", "drop_counter", "drop_data",
         "reorder_counter", "reorder_mac", "reorder_root", "spoof", "splice",
         "replay"},
        "What to break on purpose, to show that verification sees it");
}

FaultInjector::FaultInjector(Context &context, const ParamSet &params,
                             PersistenceDomain &domain, bool on_read)
    : params(params), fault(params.text("fault")),
      organization(context.organization), domain(domain),
      random(params.count("seed")), previousRoot(domain.registers.root)
{
    const auto needs = [&](const char *item, bool present, const char *lack) {
        if (!present && fault.find(item) != std::string::npos)
            throw InputError("fault=" + fault + " has nothing to break with " +
                             lack);
    };
    needs("_counter", bool(organization.counters), "counters=none");
    needs("_mac", bool(organization.macs), "macs=none");
    needs("_root", bool(organization.tree), "tree=none");
    if (on_read) {
        attacks = &context.stats.counter(
            {"controller", "attacks", "count",
             "Reads that `fault` attacked, none of which raised an alarm"});
    }
}

void
FaultInjector::released(const Persist &persist)
{
    const CrashImage image(domain, params);
    const Addr line = persist.line;
    older = latestOverflows || persist.overflow ? std::nullopt : latest;
    latestOverflows = persist.overflow;
    latest = {line, image.peek(line),
              image.peek(image.layout.counterAddr(line)), image.peekMac(line)};
    if (attacks && fault == "replay")
        history[line] = *latest;
}

void
FaultInjector::rootCommitted(const Persist *persist)
{
    previousRoot = domain.registers.root;
    previousForest = domain.registers.forest;
    if (organization.roots.level() == 0 || !(persist || latest))
        return;
    const MemoryLayout &layout = organization.layout;
    const NodeLabel leaf =
        layout.leafOf(persist ? persist->line : latest->line);
    const Addr addr = layout.nodeAddr(organization.roots.above(leaf));
    previousNode = {addr, domain.read(addr)};
}

void
FaultInjector::dropRoot(CrashImage &image) const
{
    image.registers.root = previousRoot;
    image.registers.forest = previousForest;
    if (previousNode)
        image.alter(previousNode->first, previousNode->second);
}

void
FaultInjector::putBack(CrashImage &image, const Replaced &old) const
{
    image.alter(old.line, old.data);
    if (organization.counters)
        image.alter(image.layout.counterAddr(old.line), old.counters);
    image.alterMac(old.line, old.mac);
}

void
FaultInjector::lineRead(Addr line, bool forwarded)
{
    const Replaced *old = history.find(line);
    if (!attacks || forwarded || (fault == "replay" && !old))
        return;
    ++*attacks;
    CrashImage image(domain, params);
    attack(image, old ? *old : Replaced{line});
    image.altered().forEach([this](Addr addr, const LineData &block) {
        domain.write(addr, block);
    });
}

void
FaultInjector::inject(CrashImage &image)
{
    if (!latest)
        return;
    const Addr line = latest->line;
    if (fault == "drop_root")
        dropRoot(image);
    else if (fault == "drop_mac")
        image.alterMac(line, latest->mac);
    else if (fault == "drop_counter")
        image.alter(image.layout.counterAddr(line), latest->counters);
    else if (fault == "drop_data")
        image.alter(line, latest->data);
    else if (isAttack(fault))
        attack(image, *latest);
    else if (older)
        reorder(image);
}

void
FaultInjector::attack(CrashImage &image, const Replaced &old)
{
    const Addr line = old.line;
    LineData data = image.peek(line);
    if (fault == "spoof") {
        data[random.below(LineBytes)] ^= 1U << random.below(8);
        image.alter(line, data);
    } else if (fault == "splice") {
        // A neighbour's ciphertext, with the MAC that is valid for it there.
        const Addr donor =
            line ^ (1 + random.below(LinesPerPage - 1)) * LineBytes;
        image.alter(line, image.peek(donor));
        image.alterMac(line, image.peekMac(donor));
    } else {
        putBack(image, old);
    }
}

// The PLP paper's Table II: the older persist is durable but for one item, and
// of the younger only that item is.
void
FaultInjector::reorder(CrashImage &image) const
{
    const uint64_t mac = image.peekMac(latest->line);
    const LineData counters =
        image.peek(image.layout.counterAddr(latest->line));
    putBack(image, *latest);
    if (fault == "reorder_root")
        return;
    dropRoot(image);
    if (fault == "reorder_mac") {
        image.alterMac(older->line, older->mac);
        image.alterMac(latest->line, mac);
    } else {
        alterCounter(image, older->line, older->counters);
        alterCounter(image, latest->line, counters);
    }
}

} // namespace secnvm::nvmm
