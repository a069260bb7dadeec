#include "mem/secure/base/params.hh"

#include <algorithm>
#include <map>
#include <sstream>
#include <utility>

#include "mem/secure/base/errors.hh"
#include "mem/secure/base/text.hh"

namespace secnvm
{
namespace
{

std::string
canonical(std::string_view name)
{
    std::string result = lowerCase(trim(name));
    std::replace(result.begin(), result.end(), '-', '_');
    return result;
}

ParamSpec
declare(ParamKind kind, std::string name, std::string default_text,
        std::string help)
{
    ParamSpec spec;
    spec.kind = kind;
    spec.name = std::move(name);
    spec.defaultText = std::move(default_text);
    spec.help = std::move(help);
    return spec;
}

template <typename T>
ParamSpec
bounded(ParamSpec spec, T least, T most, std::string unit)
{
    spec.least = least;
    spec.most = most;
    spec.unit = std::move(unit);
    return spec;
}

template <typename T>
std::optional<ParamValue>
within(const ParamSpec &spec, std::optional<T> value)
{
    if (!value || *value < std::get<T>(spec.least) ||
        *value > std::get<T>(spec.most))
        return std::nullopt;
    return ParamValue(*value);
}

// 0.1, 0.1s or 100ms. A bare m could mean milli, minutes or millions.
std::optional<double>
parseSeconds(std::string_view text)
{
    constexpr std::pair<std::string_view, double> Units[] = {
        {"ms", 1e3}, {"us", 1e6}, {"ns", 1e9}, {"s", 1}};
    text = trim(text);
    for (const auto &[unit, per_second] : Units) {
        const size_t digits = text.size() - std::min(text.size(), unit.size());
        if (text.substr(digits) != unit)
            continue;
        if (const auto number = parseReal(text.substr(0, digits)))
            return *number / per_second;
    }
    return parseReal(text);
}

bool
alike(const ParamSpec &a, const ParamSpec &b)
{
    return a.kind == b.kind && a.allowed() == b.allowed() &&
           a.parse(a.defaultText) == b.parse(b.defaultText);
}

} // anonymous namespace

ParamSpec
ParamSpec::count(std::string name, std::string default_text, uint64_t least,
                 uint64_t most, std::string unit, std::string help)
{
    return bounded(declare(ParamKind::Count, std::move(name),
                           std::move(default_text), std::move(help)),
                   least, most, std::move(unit));
}

ParamSpec
ParamSpec::size(std::string name, std::string default_text, uint64_t least,
                uint64_t most, std::string help)
{
    return bounded(declare(ParamKind::Size, std::move(name),
                           std::move(default_text), std::move(help)),
                   least, most, "bytes");
}

ParamSpec
ParamSpec::real(std::string name, std::string default_text, double least,
                double most, std::string unit, std::string help)
{
    return bounded(declare(ParamKind::Real, std::move(name),
                           std::move(default_text), std::move(help)),
                   least, most, std::move(unit));
}

ParamSpec
ParamSpec::flag(std::string name, bool default_value, std::string help)
{
    return declare(ParamKind::Flag, std::move(name),
                   default_value ? "true" : "false", std::move(help));
}

ParamSpec
ParamSpec::choice(std::string name, std::vector<std::string> choices,
                  std::string help)
{
    ParamSpec spec = declare(ParamKind::Choice, std::move(name),
                             choices.front(), std::move(help));
    spec.words = std::move(choices);
    return spec;
}

ParamSpec
ParamSpec::text(std::string name, std::string default_text, std::string help)
{
    return declare(ParamKind::Text, std::move(name), std::move(default_text),
                   std::move(help));
}

ParamSpec
ParamSpec::orWord(std::string word) &&
{
    words.push_back(std::move(word));
    return std::move(*this);
}

ParamSpec
ParamSpec::of(std::string component) &&
{
    owner = std::move(component);
    return std::move(*this);
}

ParamSpec
ParamSpec::schemesChoose() &&
{
    byScheme = true;
    return std::move(*this);
}

ParamSpec
ParamSpec::onlyInReplay() &&
{
    replayOnly = true;
    help += " (replay only)";
    return std::move(*this);
}

std::string
ParamSpec::allowed() const
{
    std::ostringstream out;
    switch (kind) {
    case ParamKind::Count:
        out << "a whole number from " << std::get<uint64_t>(least) << " to "
            << std::get<uint64_t>(most);
        break;
    case ParamKind::Size:
        out << "a size from " << formatSize(std::get<uint64_t>(least))
            << " to " << formatSize(std::get<uint64_t>(most));
        break;
    case ParamKind::Real:
        out << (unit == "s" ? "a time such as 0.1 or 100ms, in seconds from "
                            : "a number from ")
            << std::get<double>(least) << " to " << std::get<double>(most);
        break;
    case ParamKind::Flag:
        return "true or false";
    case ParamKind::Choice:
        return "one of " + join(words);
    case ParamKind::Text:
        return "any text";
    }
    for (const std::string &word : words)
        out << ", or " << word;
    return out.str();
}

ParamValue
ParamSpec::parse(std::string_view text) const
{
    for (const std::string &word : words) {
        if (canonical(word) == canonical(text))
            return word;
    }

    std::optional<ParamValue> value;
    switch (kind) {
    case ParamKind::Count:
        value = within(*this, parseCount(text));
        break;
    case ParamKind::Size:
        value = within(*this, parseSize(text));
        break;
    case ParamKind::Real:
        if (unit == "s") {
            value = within(*this, parseSeconds(text));
            break;
        }
        value = within(*this, parseReal(text));
        // A rate is written like a count: 2M.
        if (const auto whole = parseCount(text); whole && !value)
            value = within(*this, std::optional(double(*whole)));
        break;
    case ParamKind::Flag:
        if (const auto parsed = parseFlag(text))
            value = *parsed;
        break;
    case ParamKind::Text:
        value = std::string(text);
        break;
    case ParamKind::Choice:
        break;
    }
    if (!value)
        throw InputError(name + " must be " + allowed() + ", not " +
                         quote(text));
    return *value;
}

ParamSet::ParamSet(const ParamSpecs &specs, Plugins plugins)
    : inUse(std::move(plugins))
{
    std::map<std::string, const ParamSpec *> seen;
    for (const ParamSpec &spec : specs) {
        checkName("parameter", spec.name);
        const auto [first, is_new] = seen.emplace(spec.name, &spec);
        if (is_new) {
            declared.push_back(spec);
            values.push_back(spec.parse(spec.defaultText));
        } else if (!alike(*first->second, spec)) {
            throw InputError("the parameter " + spec.name +
                             " is declared twice, with another default or "
                             "range; give one of them another name");
        }
    }
    given.resize(declared.size());
}

void
ParamSet::set(std::string_view name, std::string_view text)
{
    const size_t index = indexOf(name);
    values[index] = declared[index].parse(text);
    given[index] = true;
}

bool
ParamSet::has(std::string_view name) const
{
    const std::string wanted = canonical(name);
    return std::any_of(
        declared.begin(), declared.end(),
        [&](const ParamSpec &spec) { return spec.name == wanted; });
}

bool
ParamSet::isSet(std::string_view name) const
{
    return given[indexOf(name)];
}

const ParamValue &
ParamSet::value(std::string_view name) const
{
    const size_t index = indexOf(name);
    if (reads)
        reads->insert(declared[index].name);
    return values[index];
}

template <typename T>
const T &
ParamSet::as(std::string_view name, const char *what) const
{
    if (const T *held = std::get_if<T>(&value(name)))
        return *held;
    throw std::logic_error(std::string(name) + " does not hold " + what);
}

uint64_t
ParamSet::count(std::string_view name) const
{
    return as<uint64_t>(name, "a count or a size");
}

double
ParamSet::real(std::string_view name) const
{
    return as<double>(name, "a real number");
}

bool
ParamSet::flag(std::string_view name) const
{
    return as<bool>(name, "a flag");
}

const std::string &
ParamSet::text(std::string_view name) const
{
    return as<std::string>(name, "a choice or a text");
}

bool
ParamSet::is(std::string_view name, std::string_view word) const
{
    const auto *held = std::get_if<std::string>(&value(name));
    return held && *held == word;
}

size_t
ParamSet::indexOf(std::string_view name) const
{
    const std::string wanted = canonical(name);
    for (size_t i = 0; i < declared.size(); i++) {
        if (declared[i].name == wanted)
            return i;
    }
    std::vector<std::string> names;
    names.reserve(declared.size());
    for (const ParamSpec &spec : declared)
        names.push_back(spec.name);
    throw InputError("unknown parameter " + quote(name) +
                     "; the nearest is '" + nearestName(wanted, names) + "'");
}

} // namespace secnvm
