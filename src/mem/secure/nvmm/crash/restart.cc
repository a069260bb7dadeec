#include "mem/secure/nvmm/crash/restart.hh"

#include "mem/secure/base/ideal_device.hh"
#include "mem/secure/nvmm/secure_memory.hh"

namespace secnvm::nvmm
{

namespace
{

// Enough for minor counters of eight bits.
constexpr unsigned MostHotStores = 260;
// More lines than a small WPQ holds.
constexpr unsigned LongEpoch = 12;

Restart
restartFrom(const CrashImage &image, const Examiner &examiner)
{
    Restart restart{examiner.recovery.tree.touched(), image.registers, {}, {}};
    image.forEachWritten([&](Addr addr) {
        if (image.layout.kindOf(addr) != BlockKind::Tree)
            restart.blocks[addr] = image.peek(addr);
    });
    for (const auto &[addr, stale] : image.staleCopies())
        restart.reloaded[addr] = std::exchange(restart.blocks[addr], stale);
    examiner.oracle.forEachLine([&](Addr line, const LineData &text) {
        restart.plaintexts[line] = text;
    });
    return restart;
}

// A core that waits for each step, and has no cache.
class Machine
{
  public:
    Machine(const std::string &scheme, const ParamSet &params,
            const Restart &restart)
        : device(events),
          memory(scheme, params, 1, events, device, stats, &restart)
    {
        memory.onResume(0, [] {});
        memory.onRetry([] {});
    }

    void
    read(Addr line)
    {
        memory.read(line, [] {});
        settle();
    }

    // These make each a persist under any persistency, and all one epoch.
    void
    persist(const std::vector<Addr> &lines)
    {
        for (const Addr line : lines) {
            memory.store(0, {line, sizeof(uint64_t)});
            events.runAll();
            memory.flush(0, line);
            memory.writeBack(line);
            events.runAll();
        }
        memory.fence(0);
        settle();
    }

    unsigned
    finish()
    {
        memory.closeEpochs();
        settle();
        memory.publish();
        return stats.value("first_failing_checks");
    }

    Stats stats;

  private:
    void
    settle()
    {
        events.runAll();
        if (!memory.idle())
            events.reportDeadlock(memory.whyStuck());
    }

    EventQueue events;
    IdealDevice device;
    SecureMemory memory;
};

} // anonymous namespace

unsigned
resume(const std::string &scheme, const CrashImage &image,
       const Examiner &examiner, const std::vector<Addr> &lines)
{
    ParamSet params = image.params;
    for (const auto &[name, value] : {std::pair("crash_checks", "basic"),
                                      {"crash_points", "all"},
                                      {"crash_cycle", "any"},
                                      {"timeline_persists", "0"},
                                      {"probe_dir", ""}})
        params.set(name, value);
    const CounterFormat *format = image.organization.counters.get();
    // In another counter block, so that its re-encryption is another one.
    const Addr hot = (lines.front() + 16 * PageBytes) % image.layout.capacity;
    try {
        Machine machine(scheme, params, restartFrom(image, examiner));
        for (const Addr line : lines) {
            machine.read(line);
            machine.persist({line});
        }
        std::vector<Addr> epoch;
        while (epoch.size() < LongEpoch)
            epoch.push_back((lines.back() + epoch.size() * LineBytes) %
                            image.layout.capacity);
        machine.persist(epoch);
        for (unsigned i = 0;
             format && format->overflows && i < MostHotStores &&
             machine.stats.value("counter_overflows") == 0;
             i++)
            machine.persist({hot});
        for (const Addr line : lines)
            machine.read(line);
        return machine.finish();
    } catch (const RunError &) {
        return Verdict::FalseAlarm;
    }
}

} // namespace secnvm::nvmm
