// Parameters. Each is declared once, as a ParamSpec; the CLI, TOML files, the
// Python API, the SimObjects and the reference page all come from that. A
// ParamSet holds only values that their declarations allow.

#ifndef SECNVM_BASE_PARAMS_HH
#define SECNVM_BASE_PARAMS_HH

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace secnvm
{

enum class ParamKind
{
    Count,
    Size,
    Real,
    Flag,
    Choice,
    Text,
};

using ParamValue = std::variant<uint64_t, double, bool, std::string>;

struct ParamSpec
{
    std::string name;
    ParamKind kind = ParamKind::Text;
    std::string unit;
    // As a user would type it.
    std::string defaultText;
    std::string help;
    // The range of a Count, Size or Real, both ends included.
    ParamValue least;
    ParamValue most;
    // The values of a Choice, or words (`auto`) that a number also accepts.
    std::vector<std::string> words;
    // The component that it describes. In gem5 this picks the SimObject.
    std::string owner;
    // A scheme may give it a default of its own.
    bool byScheme = false;
    // It has no effect in gem5, which refuses it.
    bool replayOnly = false;

    static ParamSpec count(std::string name, std::string default_text,
                           uint64_t least, uint64_t most, std::string unit,
                           std::string help);
    static ParamSpec size(std::string name, std::string default_text,
                          uint64_t least, uint64_t most, std::string help);
    static ParamSpec real(std::string name, std::string default_text,
                          double least, double most, std::string unit,
                          std::string help);
    static ParamSpec flag(std::string name, bool default_value,
                          std::string help);
    // The first choice is the default.
    static ParamSpec choice(std::string name, std::vector<std::string> choices,
                            std::string help);
    static ParamSpec text(std::string name, std::string default_text,
                          std::string help);

    ParamSpec orWord(std::string word) &&;
    ParamSpec of(std::string component) &&;
    ParamSpec schemesChoose() &&;
    ParamSpec onlyInReplay() &&;

    // What it accepts, in words: "a whole number from 1 to 4096".
    std::string allowed() const;

    // Throws InputError, naming the key, the value and what is allowed.
    ParamValue parse(std::string_view text) const;
};

using ParamSpecs = std::vector<ParamSpec>;

inline ParamSpecs &
operator+=(ParamSpecs &specs, const ParamSpecs &more)
{
    specs.insert(specs.end(), more.begin(), more.end());
    return specs;
}

// The libraries, each given to loadPlugin(), whose schemes and parts a run
// may use beside the built-in ones.
using Plugins = std::vector<std::string>;

class ParamSet
{
  public:
    // Starts with every default. A name may be declared several times if that
    // is done alike; otherwise this throws InputError.
    explicit ParamSet(const ParamSpecs &specs, Plugins plugins = {});

    // Throws InputError for a bad value, or for an unknown name, with the
    // nearest known one. Letter case and `-` for `_` make no difference.
    void set(std::string_view name, std::string_view text);

    const ParamSpecs &
    specs() const
    {
        return declared;
    }
    const Plugins &
    plugins() const
    {
        return inUse;
    }
    bool has(std::string_view name) const;
    // Whether set() was called for it.
    bool isSet(std::string_view name) const;
    const ParamValue &value(std::string_view name) const;

    // A Count or a Size.
    uint64_t count(std::string_view name) const;
    double real(std::string_view name) const;
    bool flag(std::string_view name) const;
    // A Choice or a Text.
    const std::string &text(std::string_view name) const;
    // Whether it holds this choice, or this word in place of a number.
    bool is(std::string_view name, std::string_view word) const;

    // If set, this and its copies add the name of each value that is read.
    std::set<std::string> *reads = nullptr;

  private:
    size_t indexOf(std::string_view name) const;
    template <typename T>
    const T &as(std::string_view name, const char *what) const;

    Plugins inUse;
    ParamSpecs declared;
    std::vector<ParamValue> values;
    std::vector<bool> given;
};

} // namespace secnvm

#endif // SECNVM_BASE_PARAMS_HH
