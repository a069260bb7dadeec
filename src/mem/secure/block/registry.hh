// Named things that register themselves: schemes and policies. A registry is
// filled before main() and only read afterwards.

#ifndef SECNVM_BLOCK_REGISTRY_HH
#define SECNVM_BLOCK_REGISTRY_HH

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "mem/secure/base/errors.hh"
#include "mem/secure/base/text.hh"

namespace secnvm::block
{

// Define one at namespace scope to register `info` under its `name`.
template <typename Info>
class Registered
{
  public:
    explicit Registered(const Info &info)
    {
        if (!entries().emplace(info.name, info).second)
            throw std::logic_error("registered twice: " + info.name);
    }

    static const std::map<std::string, Info> &
    all()
    {
        return entries();
    }

    // Letter case does not matter. `what` names the kind in the InputError.
    static const Info &
    find(const std::string &what, const std::string &name)
    {
        const auto found = all().find(lowerCase(trim(name)));
        if (found != all().end())
            return found->second;
        std::vector<std::string> names;
        for (const auto &entry : all())
            names.push_back(entry.first);
        throw InputError("unknown " + what + " " + quote(name) +
                         "; the nearest is '" + nearestName(name, names) +
                         "', of " + join(names));
    }

  private:
    static std::map<std::string, Info> &
    entries()
    {
        static std::map<std::string, Info> registered;
        return registered;
    }
};

} // namespace secnvm::block

#endif // SECNVM_BLOCK_REGISTRY_HH
