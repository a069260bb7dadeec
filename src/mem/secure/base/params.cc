#include "mem/secure/base/params.hh"

#include <algorithm>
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
        out << "a number from " << std::get<double>(least) << " to "
            << std::get<double>(most);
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
        value = within(*this, parseReal(text));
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

ParamSet::ParamSet(ParamSpecs specs)
    : declared(std::move(specs)), given(declared.size())
{
    for (const ParamSpec &spec : declared) {
        if (indexOf(spec.name) != values.size())
            throw std::logic_error("parameter declared twice: " + spec.name);
        values.push_back(spec.parse(spec.defaultText));
    }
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
    return values[indexOf(name)];
}

uint64_t
ParamSet::count(std::string_view name) const
{
    return std::get<uint64_t>(value(name));
}

double
ParamSet::real(std::string_view name) const
{
    return std::get<double>(value(name));
}

bool
ParamSet::flag(std::string_view name) const
{
    return std::get<bool>(value(name));
}

const std::string &
ParamSet::text(std::string_view name) const
{
    return std::get<std::string>(value(name));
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
