#include "mem/secure/device/nvmain_params.hh"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <set>
#include <sstream>

#include "mem/secure/base/errors.hh"
#include "mem/secure/base/text.hh"
#include "mem/secure/base/types.hh"
#include "mem/secure/device/nvmain_config.hh"

namespace secnvm
{
namespace
{

// Those that decide a result, as NVMain spells them.
constexpr const char *MainKeys =
    "CLK RATE BusWidth DeviceWidth CHANNELS RANKS BANKS ROWS COLS MATHeight "
    "ClosePage AddressMappingScheme INTERCONNECT OffChipLatency MEM_CTL "
    "QueueSize ReadQueueSize WriteQueueSize HighWaterMark LowWaterMark tRCD "
    "tCAS tCWD tRAS tRP tRTP tRRDR tRRDW tWR tWP tWP0 tWP1 tWTR tRTRS tRAW "
    "RAW tBURST tCCD tRFC tREFW UseRefresh UniformWrites MLCLevels "
    "EnergyModel Erd Eopenrd Ewr Eset Ereset Eactstdby EnduranceModel "
    "EnduranceDistMean";

// Turns a config's keys into parameters, and remembers which it has used.
class ConfigTranslator
{
  public:
    explicit ConfigTranslator(ParamSet &params)
        : params(params), config(params.text("nvmain_config")),
          clock(config.clockMhz())
    {}

    void
    takeEndurance()
    {
        copy("endurance", "EnduranceDistMean");
    }

    std::vector<std::string>
    takeDevice()
    {
        takeGeometry();
        takeTimings();
        takeRefresh();
        takeQueues();
        takeEnergies();
        std::vector<std::string> ignored;
        for (const NvmainConfig::Entry &entry : config.entries()) {
            if (used.insert(lowerCase(entry.key)).second)
                ignored.push_back(entry.key);
        }
        if (!ignored.empty()) {
            notes.push_back("device=pcm ignores these keys of " +
                            config.path() + ": " + join(ignored));
        }
        return notes;
    }

    // What NVMain itself will read otherwise than it was meant.
    std::vector<std::string>
    traps()
    {
        for (const NvmainConfig::Entry &entry : config.entries()) {
            const std::string &value = entry.value;
            const size_t digits = value.find_first_not_of("0123456789");
            if (value.rfind('=', 0) == 0) {
                misread(entry, "0, since an = stands before its value");
            } else if (digits == 0) {
                isTrue(entry);
            } else if (digits != std::string::npos && !takesAllOf(entry)) {
                misread(entry, value.substr(0, digits) + ", not as " + value);
            }
            std::istringstream keys(MainKeys);
            for (std::string key; keys >> key;) {
                if (key != entry.key && lowerCase(key) == lowerCase(entry.key))
                    misread(entry,
                            "an unknown key, since it spells it " + key);
            }
        }
        return notes;
    }

  private:
    void
    misread(const NvmainConfig::Entry &entry, const std::string &how)
    {
        notes.push_back(config.path() + ":" + std::to_string(entry.line) +
                        ": NVMain reads " + entry.key + " as " + how);
    }

    bool
    isTrue(const NvmainConfig::Entry &entry)
    {
        if (entry.value != "true" && parseFlag(entry.value).value_or(false))
            misread(entry, "false, since only `true` is true to it");
        return entry.value == "true";
    }

    // Only timings have units, and only those, energies, voltages and a few
    // others have fractions or exponents.
    static bool
    takesAllOf(const NvmainConfig::Entry &entry)
    {
        const std::string &key = entry.key;
        std::string value = entry.value;
        const std::string unit = value.substr(value.size() - 2);
        if (key[0] == 't' && (unit == "ns" || unit == "us" || unit == "ms"))
            value.resize(value.size() - 2);
        const bool real = key.rfind("Endurance", 0) != 0 &&
                          (key[0] == 't' || key[0] == 'E' || key[0] == 'V' ||
                           key == "PauseThreshold");
        const bool path = key.find("File") != std::string::npos ||
                          key.find("CONFIG") != std::string::npos;
        return path || (real && parseReal(value));
    }

    // NVMain's default for both keys that are asked for is true.
    bool
    flag(const char *key)
    {
        return !has(key) || isTrue(*latest);
    }

    // The entry found is the one that a bad value is then blamed on.
    bool
    has(const char *key)
    {
        const NvmainConfig::Entry *entry = config.find(key);
        if (entry) {
            used.insert(lowerCase(key));
            latest = entry;
        }
        return entry != nullptr;
    }

    double
    number(const char *key, double otherwise)
    {
        return has(key) ? config.number(*latest) : otherwise;
    }

    std::string
    word(const char *key)
    {
        return has(key) ? lowerCase(latest->value) : "";
    }

    // A timing is in cycles, or has a unit; NVMain rounds it up to cycles.
    double
    nanoseconds(const char *key)
    {
        if (!has(key))
            return 0;
        NvmainConfig::Entry entry = *latest;
        double cycles_each = 1;
        for (const auto &[unit, micros] :
             {std::pair{"ns", 1e-3}, {"us", 1.0}, {"ms", 1e3}}) {
            const size_t size = entry.value.size();
            if (size > 2 && entry.value.compare(size - 2, 2, unit) == 0) {
                entry.value.resize(size - 2);
                cycles_each = micros * clock;
                break;
            }
        }
        const double cycles = config.number(entry) * cycles_each;
        return std::max(0.0, std::ceil(cycles - 1e-9)) * 1000 / clock;
    }

    void
    set(const char *name, const std::string &text)
    {
        try {
            if (!params.isSet(name))
                params.set(name, text);
        } catch (const InputError &error) {
            config.fail(*latest, error.what());
        }
    }

    void
    set(const char *name, double value)
    {
        std::ostringstream text;
        if (value == std::floor(value))
            text << std::fixed << std::setprecision(0);
        else
            text << std::setprecision(10);
        text << value;
        set(name, text.str());
    }

    void
    copy(const char *name, const char *key, double factor = 1)
    {
        if (has(key))
            set(name, number(key, 0) * factor);
    }

    void
    takeGeometry()
    {
        copy("pcm_ranks", "RANKS");
        copy("pcm_banks", "BANKS");
        copy("pcm_row_size", "COLS", LineBytes);
        const uint64_t channels = params.count("channels");
        if (has("CHANNELS") &&
            number("CHANNELS", 1) != static_cast<double>(channels)) {
            notes.push_back(
                "device=pcm has channels=" + std::to_string(channels) +
                ", not the " + latest->value + " of " + config.path());
        }
        if (has("ClosePage")) {
            const double policy = number("ClosePage", 0);
            set("pcm_page_policy", policy == 0   ? "open"
                                   : policy == 1 ? "close_adaptive"
                                                 : "close");
            set("pcm_max_row_accesses", 65536);
        }

        std::string order;
        std::istringstream fields(word("AddressMappingScheme"));
        for (std::string field; std::getline(fields, field, ':');)
            order += field == "sa" || field == "ch" ? "" : field + ' ';
        if (order == "r rk bk c ")
            set("pcm_address_map", "RoRaBaCoCh");
        else if (order == "r c rk bk ")
            set("pcm_address_map", "RoCoRaBaCh");
        else
            used.erase("addressmappingscheme");
    }

    void
    takeTimings()
    {
        for (const auto &[name, key] : {std::pair{"pcm_trcd", "tRCD"},
                                        {"pcm_tcl", "tCAS"},
                                        {"pcm_tras", "tRAS"},
                                        {"pcm_trp", "tRP"},
                                        {"pcm_trtp", "tRTP"},
                                        {"pcm_trrd", "tRRDR"},
                                        {"pcm_twr", "tWR"},
                                        {"pcm_twtr", "tWTR"},
                                        {"pcm_trtw", "tRTRS"},
                                        {"pcm_tcs", "tRTRS"},
                                        {"pcm_txaw", "tRAW"}}) {
            if (has(key))
                set(name, nanoseconds(key));
        }
        takeWritePulse();
        if (has("tBURST")) {
            const double between = nanoseconds("tCCD");
            set("pcm_tburst", std::max(between, nanoseconds("tBURST")));
        }
        copy("pcm_activation_limit", "RAW");
        // NVMain's one fixed delay is that of its off-chip bus.
        const bool off_chip = word("INTERCONNECT") == "offchipbus";
        set("pcm_frontend", 0.0);
        set("pcm_backend",
            off_chip ? number("OffChipLatency", 10) * 1000 / clock : 0);
    }

    // Unless writes are uniform, one takes as long as its slowest bit, and a
    // line of ciphertext has both kinds.
    void
    takeWritePulse()
    {
        const bool uniform = flag("UniformWrites");
        if (!uniform && number("MLCLevels", 1) == 1) {
            const auto pulse = [this](const char *key, double cycles) {
                return has(key) ? nanoseconds(key) : cycles * 1000 / clock;
            };
            const double reset = pulse("tWP0", 40);
            set("pcm_twp", std::max(reset, pulse("tWP1", 60)));
            return;
        }
        if (!uniform) {
            notes.push_back("device=pcm does not model the repeated pulses of "
                            "the multi-level cells in " +
                            config.path() +
                            ", so its writes take tWP and may be far too "
                            "fast; set pcm_twp, or device=nvmain");
        }
        if (has("tWP"))
            set("pcm_twp", nanoseconds("tWP"));
    }

    void
    takeRefresh()
    {
        if (!flag("UseRefresh")) {
            set("pcm_trefi", 1e9);
            set("pcm_trfc", 0.0);
            return;
        }
        if (has("tRFC"))
            set("pcm_trfc", nanoseconds("tRFC"));
        if (config.find("tREFW") && config.find("ROWS")) {
            const double rows = number("ROWS", 0);
            const double share = number("RefreshRows", 4) / rows;
            set("pcm_trefi", nanoseconds("tREFW") * share);
        }
    }

    void
    takeQueues()
    {
        if (word("MEM_CTL").find("wqf") == std::string::npos) {
            copy("pcm_read_queue", "QueueSize");
            copy("pcm_write_queue", "QueueSize");
            return;
        }
        copy("pcm_read_queue", "ReadQueueSize");
        copy("pcm_write_queue", "WriteQueueSize");
        const auto percent = [this](double entries, double most) {
            const double size =
                static_cast<double>(params.count("pcm_write_queue"));
            return std::min(most, std::ceil(100 * entries / size));
        };
        // NVMain drains from its mark on, and we do above ours.
        if (has("HighWaterMark")) {
            set("pcm_write_high", percent(number("HighWaterMark", 0) - 1, 99));
        }
        if (has("LowWaterMark"))
            set("pcm_write_low", percent(number("LowWaterMark", 0), 98));
    }

    // The figures for absent keys are NVMain's own.
    void
    takeEnergies()
    {
        const std::string model = word("EnergyModel");
        if (model.empty() || model == "current") {
            used.erase("energymodel");
            notes.push_back("device=pcm keeps its own energies, since " +
                            config.path() + " gives currents");
            return;
        }
        copy("pcm_activate_energy", "Erd");
        copy("pcm_read_energy", "Eopenrd");
        // Half of the bits of a line of ciphertext are set, and half reset.
        const double pair =
            number("Eset", 0.101581) + number("Ereset", 0.054331);
        if (has("Ewr"))
            set("pcm_write_energy", number("Ewr", 0) + 4 * LineBytes * pair);
        set("pcm_standby_power", number("Eactstdby", 0.09009) * clock);
    }

    ParamSet &params;
    const NvmainConfig config;
    const double clock;
    const NvmainConfig::Entry *latest = config.find("CLK");
    std::set<std::string> used = {"clk"};
    std::vector<std::string> notes;
};

} // anonymous namespace

std::vector<std::string>
applyNvmainConfig(ParamSet &params)
{
    const bool given = !params.text("nvmain_config").empty();
    if (!given && params.is("device", "nvmain")) {
        throw InputError("device=nvmain needs an NVMain .config file: set "
                         "nvmain_config=FILE");
    }
    if (!given)
        return {};
    if (params.is("device", "ideal"))
        return {"device=ideal ignores nvmain_config"};
    ConfigTranslator translator(params);
    translator.takeEndurance();
    return params.is("device", "pcm") ? translator.takeDevice()
                                      : translator.traps();
}

} // namespace secnvm
