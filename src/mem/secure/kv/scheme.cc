#include "mem/secure/kv/scheme.hh"

#include "mem/secure/base/text.hh"

namespace secnvm::kv
{

std::vector<SchemeInfo> &
registeredSchemes()
{
    static std::vector<SchemeInfo> hosts;
    return hosts;
}

const SchemeInfo &
findScheme(const std::string &name)
{
    for (const SchemeInfo &info : registeredSchemes()) {
        if (info.name == name)
            return info;
    }
    throw InputError("unknown key-value scheme " + quote(name));
}

} // namespace secnvm::kv
