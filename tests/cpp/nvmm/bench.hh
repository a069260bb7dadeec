// A minimal host for the model's tests: cores that issue one operation a
// cycle, with no caches, over a device of fixed latency and bandwidth.

#ifndef SECNVM_TESTS_NVMM_BENCH_HH
#define SECNVM_TESTS_NVMM_BENCH_HH

#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "mem/secure/base/random.hh"
#include "mem/secure/base/ring.hh"
#include "mem/secure/nvmm/scheme.hh"
#include "mem/secure/nvmm/secure_memory.hh"

namespace secnvm::nvmm::test
{

using Settings = std::vector<std::pair<std::string, std::string>>;

inline ParamSet
paramsWith(const Settings &settings)
{
    ParamSet params(paramSpecs());
    for (const auto &[name, value] : settings)
        params.set(name, value);
    return params;
}

inline Settings
operator+(Settings first, const Settings &second)
{
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

class SlowDevice : public MemoryDevice
{
  public:
    explicit SlowDevice(EventQueue &events) : events(events) {}

    bool
    tryRead(Addr line, BlockKind, const Callback &done) override
    {
        if (!take())
            return false;
        events.after(
            readLatency + Cycles(mix64(line + reads++) % (jitter + 1)), done);
        return true;
    }

    bool
    tryWrite(Addr, BlockKind) override
    {
        return take();
    }

    Cycles readLatency;
    // Up to this much more, so that reads return out of order.
    uint64_t jitter = 0;
    // From one accepted request to the next.
    Cycles interval;

  private:
    bool
    take()
    {
        if (events.now() < freeAt) {
            events.at(freeAt, [this] { sendRetry(); });
            return false;
        }
        freeAt = events.now() + interval;
        return true;
    }

    EventQueue &events;
    Cycles freeAt;
    uint64_t reads = 0;
};

struct Step
{
    enum Kind
    {
        Write,
        StackWrite,
        Read,
        WriteBack,
        Flush,
        Fence,
        Untimed,
        Wait
    };

    Kind kind = Write;
    // For Wait, the cycles.
    Addr addr = 0;
};

using Program = std::vector<Step>;

constexpr Addr
page(uint64_t number, unsigned line = 0)
{
    return number * PageBytes + Addr(line) * LineBytes;
}

// Stores to `count` lines that are `stride` bytes apart, within `span`.
inline Program
stream(uint64_t count, uint64_t stride, uint64_t span)
{
    Program program;
    for (uint64_t i = 0; i < count; i++)
        program.push_back({Step::Write, i * stride % span});
    return program;
}

// The same, with each line written back, and then a pause.
inline Program
writeBacks(uint64_t count, uint64_t stride, uint64_t span, uint64_t pause = 0)
{
    Program program;
    for (const Step &step : stream(count, stride, span))
        program.insert(
            program.end(),
            {step, {Step::WriteBack, step.addr}, {Step::Wait, pause}});
    return program;
}

// Every kind of step, on a few hot lines (which overflow) and scattered pages.
inline Program
randomProgram(Random &random, size_t length)
{
    Program program;
    while (program.size() < length) {
        const Addr addr = random.chance(0.4)
                              ? page(random.below(2), 7)
                              : page(random.below(4) << 3 * random.below(6),
                                     random.below(64));
        const Addr word = addr + 8 * random.below(8);
        const uint64_t dice = random.below(100);
        if (dice < 55)
            program.push_back({Step::Write, word});
        else if (dice < 63)
            program.push_back({Step::StackWrite, word});
        else if (dice < 73)
            program.push_back({Step::Read, addr});
        else if (dice < 83)
            program.push_back({Step::WriteBack, addr});
        else if (dice < 90)
            program.insert(program.end(), {{Step::Write, word},
                                           {Step::Flush, addr},
                                           {Step::WriteBack, addr}});
        else if (dice < 95)
            program.push_back({Step::Fence});
        else if (dice < 97)
            program.push_back({Step::Untimed, word});
        else
            program.push_back({Step::Wait, random.below(600)});
    }
    return program;
}

class Bench
{
  public:
    Bench(const std::string &scheme, const Settings &settings,
          unsigned cores = 1)
        : params(paramsWith(settings)), device(events),
          memory(scheme, params, cores, events, device, stats), cores(cores)
    {
        for (unsigned core = 0; core < cores; core++)
            memory.onResume(core, [this, core] { advance(core); });
        memory.onRetry([this] {
            for (const unsigned core : std::exchange(refused, {}))
                issue(core);
        });
    }

    // Runs a program on each core to the end, and drains. Returns whether
    // every step was taken and the model went idle.
    bool
    run(const std::vector<Program> &programs)
    {
        for (unsigned core = 0; core < programs.size(); core++) {
            cores[core] = {programs[core], 0};
            events.after(Cycles(0), [this, core] { issue(core); });
        }
        events.runAll();
        memory.closeEpochs();
        events.runAll();
        memory.publish();
        for (const Core &core : cores) {
            if (core.next < core.program.size())
                return false;
        }
        return memory.idle() && readsLeft == 0;
    }

    bool
    run(const Program &program)
    {
        return run(std::vector<Program>{program});
    }

    double
    operator[](const std::string &stat) const
    {
        return stats.value(stat);
    }
    double
    cycles() const
    {
        return static_cast<double>(memory.lastDurable().count());
    }

    ParamSet params;
    EventQueue events;
    Stats stats;
    SlowDevice device;
    SecureMemory memory;

  private:
    struct Core
    {
        Program program;
        size_t next = 0;
    };

    void
    advance(unsigned core, Cycles delay = Cycles(1))
    {
        cores[core].next++;
        events.after(delay, [this, core] { issue(core); });
    }

    void
    issue(unsigned core)
    {
        if (cores[core].next == cores[core].program.size())
            return;
        const Step step = cores[core].program[cores[core].next];
        bool accepted = true;
        switch (step.kind) {
        case Step::Write:
        case Step::StackWrite:
            if (!memory.store(core,
                              {step.addr, 8, step.kind == Step::StackWrite}))
                return;
            break;
        case Step::Read:
            accepted = memory.read(step.addr, [this] { readsLeft--; });
            readsLeft += accepted;
            break;
        case Step::WriteBack:
            accepted = memory.writeBack(step.addr);
            break;
        case Step::Flush:
            memory.flush(core, step.addr);
            break;
        case Step::Fence:
            memory.fence(core);
            break;
        case Step::Untimed: {
            const uint64_t word = mix64(events.now().count());
            memory.writeUntimed({step.addr, 8, false,
                                 reinterpret_cast<const uint8_t *>(&word)});
            break;
        }
        case Step::Wait:
            advance(core, Cycles(step.addr));
            return;
        }
        if (accepted)
            advance(core);
        else
            refused.push_back(core);
    }

    std::vector<Core> cores;
    std::vector<unsigned> refused;
    int readsLeft = 0;
};

// A bench with seeded sizes, device and programs. `fixed` overrides the sizes.
struct RandomRun
{
    RandomRun(const std::string &scheme, uint64_t seed, const Settings &fixed)
        : random(seed), programs(seed % 3 == 2 ? 2 + seed % 4 % 3 : 1),
          bench(scheme, randomSettings() + fixed, programs.size())
    {
        bench.device.readLatency = Cycles(random.below(300));
        bench.device.jitter = random.below(500);
        bench.device.interval = Cycles(random.below(2) * 20);
        for (Program &program : programs)
            program = randomProgram(random, 1500 / programs.size());
    }

    Settings
    randomSettings()
    {
        const auto pick = [this](std::initializer_list<const char *> values) {
            return values.begin()[random.below(values.size())];
        };
        return {
            {"capacity", "512MiB"},
            {"tree_arity", pick({"8", "8", "5", "16"})},
            {"tree_levels", pick({"auto", "9"})},
            {"mac_latency", pick({"0", "1", "20", "40"})},
            {"aes_latency", pick({"0", "40", "900"})},
            {"persist_latency", pick({"0", "52"})},
            {"counter_cache", pick({"64", "512", "128K"})},
            {"mac_cache", pick({"64", "512", "128K"})},
            {"bmt_cache", pick({"64", "1K", "128K"})},
            {"ideal_metadata", pick({"0", "0", "0", "1"})},
            {"wpq_entries", pick({"1", "3", "32", "32"})},
            {"ptt_entries", pick({"1", "5", "64", "64"})},
            {"ett_entries", pick({"1", "2", "4"})},
            {"read_entries", pick({"2", "64"})},
            {"epoch_size", pick({"0", "1", "4", "32"})},
            {"coalesce", pick({"pair", "chain"})},
            {"fence", pick({"buffered", "buffered", "durable"})},
            {"flush", pick({"auto", "auto", "explicit"})},
            {"persist_stack", pick({"0", "0", "1"})},
            {"charge_overflow", pick({"0", "1"})},
            {"epoch_commit", pick({"streaming", "atomic"})},
            {"triad_levels", pick({"1", "3", "64"})},
            {"epoch_schedule", pick({"free", "free", "lockstep"})},
            {"osiris_n", pick({"3", "4", "16"})},
            {"agit_mode", pick({"plus", "read"})},
            {"amnt_level", pick({"1", "3", "5"})},
            {"amnt_interval", pick({"2", "16", "64"})},
            {"forest_interval", pick({"3", "32"})},
            {"forest_threshold", pick({"2", "16"})},
        };
    }

    Random random;
    std::vector<Program> programs;
    Bench bench;
};

// When each persist, by id, was admitted, hashed the root and became durable.
class Log : public Observer
{
  public:
    explicit Log(Bench &bench) : events(bench.events)
    {
        bench.memory.addObserver(*this);
    }

    void
    admitted(const Persist &persist) override
    {
        admittedAt[persist.id] = events.now().count();
        lines.push_back(persist.line);
    }

    void
    rootCommitted(const Persist *persist) override
    {
        rootOrder.push_back(persist ? persist->id : 0);
    }
    void
    durable(const Persist &persist) override
    {
        durableAt[persist.id] = events.now().count();
    }
    uint64_t
    latency(uint64_t id) const
    {
        return durableAt.at(id) - admittedAt.at(id);
    }

    std::vector<Addr> lines;
    std::vector<uint64_t> rootOrder;
    std::map<uint64_t, uint64_t> admittedAt;
    std::map<uint64_t, uint64_t> durableAt;

  private:
    const EventQueue &events;
};

inline Settings
ideal()
{
    return {{"ideal_metadata", "true"}, {"charge_overflow", "false"}};
}

inline Settings
crashing()
{
    return {{"functional", "true"}, {"crash_points", "all"}};
}

// Every registered scheme, or those with this persistency.
inline std::vector<std::string>
allSchemes(std::optional<Persistency> persistency = {})
{
    std::vector<std::string> names;
    for (const auto &[name, info] : Schemes::all()) {
        if (!persistency || info.traits.persistency == persistency)
            names.push_back(name);
    }
    return names;
}

// The message of the InputError, or "" if the scheme can run so.
inline std::string
refusalOf(const std::string &scheme, const Settings &settings)
{
    try {
        guaranteeOf(scheme, paramsWith(settings));
    } catch (const InputError &error) {
        return error.what();
    }
    return "";
}

} // namespace secnvm::nvmm::test

#endif // SECNVM_TESTS_NVMM_BENCH_HH
