#include "mem/secure/device/nvmain_report.hh"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <sstream>

namespace secnvm
{
namespace
{

struct NvmainPart
{
    std::map<std::string, double> values;
    // Whether its energies are currents times cycles.
    bool currents = false;
};

// By the dotted name of the channel, rank, bank or subarray.
std::map<std::string, NvmainPart>
readNvmainParts(const std::string &listing)
{
    std::map<std::string, NvmainPart> parts;
    std::istringstream lines(listing);
    for (std::string name, value;
         lines >> name && std::getline(lines, value);) {
        const size_t leaf = name.rfind('.') + 1;
        NvmainPart &part = parts[name.substr(0, leaf)];
        part.values[name.substr(leaf)] = std::strtod(value.c_str(), nullptr);
        part.currents |= value.find("mA*t") != std::string::npos;
    }
    return parts;
}

// A rank's voltage and clock are not listed, but its power is. An idle rank
// is left at 0, and takes the factor of another.
double
nanojoulesEach(NvmainPart &rank, double nanoseconds)
{
    if (!rank.currents)
        return 1;
    auto &of = rank.values;
    const double watts =
        of["activatePower"] + of["burstPower"] + of["refreshPower"];
    const double listed =
        of["activateEnergy"] + of["burstEnergy"] + of["refreshEnergy"];
    return listed > 0 ? watts * nanoseconds / listed : 0;
}

} // anonymous namespace

NvmainReport::NvmainReport(const std::string &listing)
{
    auto parts = readNvmainParts(listing);
    const double nanoseconds = parts[""].values["picoseconds"] / 1000;
    unfinished = parts[""].values["unfinished"];
    reads = parts["i0.defaultMemory."].values["totalReadRequests"];
    writes = parts["i0.defaultMemory."].values["totalWriteRequests"];

    double spare_factor = 0;
    for (auto &[name, part] : parts) {
        if (part.currents && part.values.count("totalEnergy") != 0) {
            spare_factor =
                std::max(spare_factor, nanojoulesEach(part, nanoseconds));
        }
    }

    unsigned worn = 0;
    for (auto &[name, part] : parts) {
        auto &of = part.values;
        if (of.count("totalEnergy") != 0) {
            const double own = nanojoulesEach(part, nanoseconds);
            const double factor = own > 0 ? own : spare_factor;
            const double dynamic =
                of["activateEnergy"] + of["burstEnergy"] + of["refreshEnergy"];
            energy += part.currents
                          ? (dynamic + of["backgroundEnergy"]) * factor
                          : of["totalEnergy"] - dynamic;
            ownTotalEnergy += of["totalEnergy"] * factor;
            activateEnergy += of["activateEnergy"] * factor;
            burstEnergy += of["burstEnergy"] * factor;
            refreshEnergy += of["refreshEnergy"] * factor;
            backgroundEnergy += of["backgroundEnergy"] * factor;
        } else if (of.count("subArrayEnergy") != 0) {
            activations += of["activates"];
            cellWriteEnergy += of["writeEnergy"];
            // A subarray with no worn cell lists the largest integer.
            if (const double worst = of["worstCaseEndurance"]; worst < 1e19) {
                worstEndurance =
                    worn++ == 0 ? worst : std::min(worstEndurance, worst);
                meanEndurance += of["averageEndurance"];
            }
        }
    }
    meanEndurance /= std::max(worn, 1U);
}

} // namespace secnvm
