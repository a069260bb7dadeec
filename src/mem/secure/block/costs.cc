#include "mem/secure/block/costs.hh"

#include <algorithm>
#include <array>
#include <cmath>

#include "mem/secure/base/crypto.hh"
#include "mem/secure/base/errors.hh"
#include "mem/secure/base/text.hh"

namespace secnvm::block
{

namespace
{

constexpr double MostMicroseconds = 1e7;
constexpr std::array HostNames{"dmt-paper", "pac-paper"};

struct CostEntry
{
    const char *name;
    bool curve;
    const char *help;
    // In the order of HostNames. docs/block-costs.md gives each one's source.
    std::array<const char *, HostNames.size()> values;
};

constexpr const char *PaperHash = "64:0.49,2KiB:1.4,4KiB:2.34";
constexpr const char *DmtDevice = "4KiB:20,32KiB:60";
constexpr const char *PacDevice = "4KiB:12.9,32KiB:38.6";

constexpr std::array<CostEntry, 9> CostTable{{
    {"hash_us", true, "Keyed SHA-256", {PaperHash, PaperHash}},
    {"level_us", false, "Fixed work for each node hashed", {"0.3", "0.3"}},
    {"lookup_us",
     false,
     "Finding one sibling in the hash cache",
     {"0.14", "0.14"}},
    {"aead_us", false, "AES-GCM of one block", {"2", "2"}},
    {"device_read_us", true, "One read of the device", {DmtDevice, PacDevice}},
    {"device_write_us",
     true,
     "One write to the device",
     {DmtDevice, PacDevice}},
    {"device_flush_us", false, "Flushing the device's own cache", {"0", "0"}},
    {"root_write_us",
     false,
     "Saving the root after an update under sync",
     {"0", "7.2"}},
    {"seal_us", false, "Sealing the root at a flush", {"5000", "5000"}},
}};

Nanoseconds
fromMicroseconds(double microseconds)
{
    return Nanoseconds(std::llround(microseconds * 1000));
}

} // anonymous namespace

CostCurve::CostCurve(const ParamSet &params, const std::string &name)
{
    const std::string &text = params.text(name);
    for (size_t at = 0; at <= text.size();) {
        const size_t end = std::min(text.find(',', at), text.size());
        const std::string point = text.substr(at, end - at);
        const size_t colon = std::min(point.find(':'), point.size());
        const auto bytes = parseSize(point.substr(0, colon));
        const auto time =
            parseReal(point.substr(std::min(colon + 1, point.size())));
        const double before = points.empty() ? 0 : points.back().first;
        if (!bytes || !time || double(*bytes) <= before || *time < 0 ||
            *time > MostMicroseconds)
            throw InputError(name +
                             " must be SIZE:MICROSECONDS points with "
                             "rising sizes and times from 0 to 10M, such as "
                             "4KiB:20,32KiB:60, not " +
                             quote(text));
        points.emplace_back(*bytes, *time);
        at = end + 1;
    }
    // The last point sets the time of the largest requests.
    if (points.back().second > 1000 * points.back().first)
        throw InputError(name + " is slower than the limit of 1 ms a byte");
}

Nanoseconds
CostCurve::operator()(uint64_t bytes) const
{
    const auto size = static_cast<double>(bytes);
    auto below = std::pair(0.0, points.front().second);
    for (const auto &point : points) {
        if (size <= point.first) {
            const double share =
                (size - below.first) / (point.first - below.first);
            return fromMicroseconds(below.second +
                                    share * (point.second - below.second));
        }
        below = point;
    }
    return fromMicroseconds(below.second * size / below.first);
}

Costs::Costs(const ParamSet &params)
    : hash(params, "hash_us"), deviceRead(params, "device_read_us"),
      deviceWrite(params, "device_write_us"),
      levelOverhead(fromMicroseconds(params.real("level_us"))),
      lookup(fromMicroseconds(params.real("lookup_us"))),
      aead(fromMicroseconds(params.real("aead_us"))),
      rootWrite(fromMicroseconds(params.real("root_write_us"))),
      deviceFlush(fromMicroseconds(params.real("device_flush_us"))),
      seal(fromMicroseconds(params.real("seal_us")))
{}

Nanoseconds
Costs::level(unsigned width) const
{
    return hash(width * sizeof(Digest)) + levelOverhead + lookup * (width - 1);
}

ParamSpecs
costSpecs()
{
    ParamSpecs specs;
    for (const CostEntry &cost : CostTable) {
        const std::string help = cost.help;
        ParamSpec spec =
            cost.curve
                ? ParamSpec::text(cost.name, "host",
                                  help + ", as SIZE:MICROSECONDS points")
                : ParamSpec::real(cost.name, "host", 0, MostMicroseconds, "us",
                                  help);
        specs.push_back(std::move(spec).orWord("host"));
    }
    return specs;
}

std::vector<std::string>
builtInHosts()
{
    return {HostNames.begin(), HostNames.end()};
}

void
resolveCosts(ParamSet &params)
{
    for (const CostEntry &cost : CostTable) {
        if (!params.is(cost.name, "host"))
            continue;
        const std::string &host = params.text("host");
        const auto *found =
            std::find(HostNames.begin(), HostNames.end(), host);
        if (found == HostNames.end())
            throw InputError("the host " + quote(host) + " is not one of " +
                             join(builtInHosts()) + ", and gives no " +
                             cost.name);
        params.set(cost.name, cost.values[found - HostNames.begin()]);
    }
    // It checks the curves.
    static_cast<void>(Costs(params));
}

} // namespace secnvm::block
