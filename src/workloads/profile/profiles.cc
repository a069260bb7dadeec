#include "workloads/profile/profiles.hh"

#include <algorithm>
#include <array>
#include <cmath>

#include "mem/secure/base/errors.hh"
#include "mem/secure/base/random.hh"
#include "mem/secure/base/text.hh"
#include "workloads/profile/steady_source.hh"
#include "workloads/profile/store_lines.hh"
#include "workloads/profile/table.hh"

namespace secnvm::workloads
{
namespace
{

constexpr size_t BatchRecords = 4096;
constexpr unsigned AccessBytes = 8;
constexpr Addr StackBase = 0x8000;
constexpr unsigned StackBytes = 1024;
constexpr unsigned HotBytes = StoreLines::HotPages * PageBytes;
// Table V has no loads, so this is the mean of traces of real programs.
constexpr double LoadsPerKilo = 230;

// A load and a stack store, in a table since the host cannot predict a branch
// between them.
struct Pattern
{
    Op op;
    uint8_t flags;
    Addr base;
    Addr mask;
};

constexpr std::array<Pattern, 2> Patterns = {{
    {Op::Load, 0, StoreLines::HotBase, HotBytes - 1},
    {Op::Store, Record::Stack, StackBase, StackBytes - 1},
}};

// Each instruction is, independently, a load, a stack store, another store or
// none of these.
class Profile : public SteadySource
{
  public:
    Profile(const ProfileRates &rates, const ParamSet &params)
        : title(rates.name), rate(params.real("profile_ipc")),
          random(params.count("seed")),
          lines(rates, params.real("page_locality"), random.next())
    {
        const double accesses = LoadsPerKilo + rates.stores;
        loadsBelow = std::llround(LoadsPerKilo / accesses * KindRange);
        stackBelow =
            std::llround((1 - rates.nonStackStores / accesses) * KindRange);
        for (size_t i = 0; i < gaps.size(); i++) {
            const double quantile = (static_cast<double>(i) + 0.5) / GapRange;
            gaps[i] = 1 + static_cast<uint8_t>(std::log(quantile) /
                                               std::log(1 - accesses / 1000));
        }

        // Enough to turn every cache over, or to touch all of the region.
        const uint64_t cached =
            params.count("l1") + params.count("l2") + params.count("llc");
        const uint64_t region = uint64_t(StoreLines::ColdPages) * PageBytes;
        if (rates.writeBacks > 0)
            coldPrologue =
                (2 * cached < region ? 2 * cached : 8 * region) / LineBytes;
    }

    std::string
    name() const override
    {
        return title;
    }

    double
    ipc() const override
    {
        return rate;
    }

    bool
    nextPrologue(Batch &batch) override
    {
        batch.records.clear();
        for (; coldPrologue > 0 && batch.records.size() < BatchRecords;
             coldPrologue--)
            batch.records.push_back(word(Op::Store, lines.nextCold()));
        if (batch.records.empty() && !hotLoaded) {
            hotLoaded = true;
            for (Addr offset = 0; offset < HotBytes; offset += LineBytes)
                batch.records.push_back(
                    word(Op::Load, StoreLines::HotBase + offset));
            for (Addr offset = 0; offset < StackBytes; offset += LineBytes)
                batch.records.push_back(word(Op::Load, StackBase + offset));
        }
        return !batch.records.empty();
    }

    bool
    next(Batch &batch) override
    {
        batch.values.clear();
        batch.records.resize(BatchRecords);
        for (Record &record : batch.records) {
            // One draw has bits enough for the gap, the kind and the place.
            const uint64_t bits = random.next();
            const uint64_t kind = bits / GapRange % KindRange;
            const Addr offset = bits / GapRange / KindRange * AccessBytes;
            const Pattern &pattern = Patterns[kind >= loadsBelow];
            record = word(pattern.op, pattern.base + (offset & pattern.mask));
            record.instructions = gaps[bits % GapRange];
            record.flags = pattern.flags;
            if (kind >= stackBelow) {
                record.addr = lines.next() + offset % LineBytes;
                record.flags = 0;
            }
        }
        return true;
    }

  private:
    static constexpr uint64_t GapRange = 4096;
    static constexpr uint64_t KindRange = 1 << 24;

    static Record
    word(Op op, Addr addr)
    {
        Record record;
        record.op = op;
        record.addr = addr;
        record.size = AccessBytes;
        return record;
    }

    std::string title;
    double rate;
    Random random;
    StoreLines lines;
    uint64_t loadsBelow = 0;
    uint64_t stackBelow = 0;
    // The quantiles of the geometric distance between accesses.
    std::array<uint8_t, GapRange> gaps{};
    uint64_t coldPrologue = 0;
    bool hotLoaded = false;
};

} // anonymous namespace

ParamSpecs
profileParamSpecs()
{
    return {
        ParamSpec::real("page_locality", "0.4", 0, 0.95, "probability",
                        "In a profile, the chance that a newly written line "
                        "is in the same page as the one before"),
        ParamSpec::real("profile_ipc", "2.45", 0.01, 12,
                        "instructions a cycle",
                        "The rate of a profile's instructions while nothing "
                        "stalls; the default is the published IPC of gamess"),
    };
}

std::vector<std::string>
profileNames()
{
    std::vector<std::string> names;
    names.reserve(ProfileTable.size());
    for (const ProfileRates &rates : ProfileTable)
        names.emplace_back(rates.name);
    return names;
}

std::unique_ptr<TraceSource>
openProfile(const std::string &name, const ParamSet &params)
{
    for (const ProfileRates &rates : ProfileTable) {
        if (lowerCase(rates.name) == lowerCase(name))
            return std::make_unique<Profile>(rates, params);
    }
    throw InputError("unknown profile " + quote(name) + "; the nearest is '" +
                     nearestName(name, profileNames()) + "'");
}

} // namespace secnvm::workloads
