#include "mem/secure/nvmm/scheme.hh"

#include <algorithm>

#include "mem/secure/base/errors.hh"
#include "mem/secure/base/text.hh"

namespace secnvm::nvmm
{
namespace
{

std::vector<SchemeInfo> &
schemeRegistry()
{
    static std::vector<SchemeInfo> schemes;
    return schemes;
}

} // anonymous namespace

void
registerScheme(SchemeInfo info)
{
    auto &schemes = schemeRegistry();
    const auto place = std::find_if(
        schemes.begin(), schemes.end(),
        [&](const SchemeInfo &other) { return other.name >= info.name; });
    if (place != schemes.end() && place->name == info.name)
        throw std::logic_error("scheme registered twice: " + info.name);
    schemes.insert(place, std::move(info));
}

const std::vector<SchemeInfo> &
registeredSchemes()
{
    return schemeRegistry();
}

const SchemeInfo &
findScheme(const std::string &name)
{
    const std::string wanted = lowerCase(trim(name));
    std::vector<std::string> names;
    for (const SchemeInfo &info : registeredSchemes()) {
        if (info.name == wanted)
            return info;
        names.push_back(info.name);
    }
    throw InputError("unknown scheme " + quote(name) + "; the nearest is '" +
                     nearestName(wanted, names) +
                     "' (schemes: " + join(names) + ")");
}

} // namespace secnvm::nvmm
