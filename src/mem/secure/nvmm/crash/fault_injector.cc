#include "mem/secure/nvmm/crash/fault_injector.hh"

namespace secnvm::nvmm
{
namespace
{

uint64_t
macIn(const CrashImage &image, Addr line)
{
    return wordOf(image.peek(image.layout.macAddr(line)), macSlot(line));
}

void
alterMac(CrashImage &image, Addr line, uint64_t mac)
{
    LineData block = image.peek(image.layout.macAddr(line));
    setWord(block, macSlot(line), mac);
    image.alter(image.layout.macAddr(line), block);
}

void
alterMinor(CrashImage &image, Addr line, uint8_t minor)
{
    LineData block = image.peek(image.layout.counterAddr(line));
    setMinor(block, line, minor);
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

FaultInjector::FaultInjector(const ParamSet &params, PersistenceDomain &domain,
                             bool on_read)
    : params(params), fault(params.text("fault")), domain(domain),
      onRead(on_read), random(params.count("seed")),
      previousRoot(domain.registers.root)
{}

void
FaultInjector::released(const Persist &persist)
{
    const MemoryLayout &layout = domain.cipher.layout;
    const Addr line = persist.line;
    older = latestOverflows || persist.overflow ? std::nullopt : latest;
    latestOverflows = persist.overflow;
    latest = {line, domain.read(line), domain.read(layout.counterAddr(line)),
              wordOf(domain.read(layout.macAddr(line)), macSlot(line))};
    if (onRead && fault == "replay")
        history[line] = *latest;
}

void
FaultInjector::lineRead(Addr line, bool forwarded)
{
    const Replaced *old = history.find(line);
    if (!onRead || forwarded || (fault == "replay" && !old))
        return;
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
        image.registers.root = previousRoot;
    else if (fault == "drop_mac")
        alterMac(image, line, latest->mac);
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
        alterMac(image, line, macIn(image, donor));
    } else {
        image.alter(line, old.data);
        image.alter(image.layout.counterAddr(line), old.counters);
        alterMac(image, line, old.mac);
    }
}

// The PLP paper's Table II: the older persist is durable but for one item, and
// of the younger only that item is.
void
FaultInjector::reorder(CrashImage &image) const
{
    const Addr counters = image.layout.counterAddr(latest->line);
    const uint64_t mac = macIn(image, latest->line);
    const uint8_t minor = counterOf(image.peek(counters), latest->line).minor;
    image.alter(latest->line, latest->data);
    image.alter(counters, latest->counters);
    alterMac(image, latest->line, latest->mac);
    if (fault == "reorder_root")
        return;
    image.registers.root = previousRoot;
    if (fault == "reorder_mac") {
        alterMac(image, older->line, older->mac);
        alterMac(image, latest->line, mac);
    } else {
        alterMinor(image, older->line,
                   counterOf(older->counters, older->line).minor);
        alterMinor(image, latest->line, minor);
    }
}

} // namespace secnvm::nvmm
