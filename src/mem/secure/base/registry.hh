// The one registry of things that are chosen by name: schemes, policies and
// parts. Each registers itself as its file is loaded, whether that is built in
// or a user's plug-in. A run sees the built-in entries, and those of the
// plug-ins that its ParamSet names, so two versions of one can be loaded.

#ifndef SECNVM_BASE_REGISTRY_HH
#define SECNVM_BASE_REGISTRY_HH

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "mem/secure/base/errors.hh"
#include "mem/secure/base/params.hh"
#include "mem/secure/base/text.hh"

namespace secnvm
{

struct RegistryEntry
{
    std::string kind;
    std::string name;
    ParamSpecs params;
    std::shared_ptr<const void> info;
    // Empty if it is built in.
    std::string library;
    std::string source;
};

void addEntry(RegistryEntry entry);

// By name. A plug-in's entry hides a built-in one, so that a name which a
// later release takes breaks no plug-in. Throws InputError if two plug-ins
// share a name.
std::map<std::string, const RegistryEntry *> entriesOf(const std::string &kind,
                                                       const Plugins &plugins);

// Letter case does not matter. `what` names the kind in the InputError.
const RegistryEntry &findEntry(const std::string &kind,
                               const std::string &what,
                               const std::string &name,
                               const Plugins &plugins);

// Gives what the library registers. Messages name `source`, from which it was
// compiled. It stays loaded. Throws InputError.
std::vector<RegistryEntry> loadPlugin(const std::string &library,
                                      const std::string &source);

// Every library that has been loaded, for an engine that makes one run.
Plugins loadedPlugins();

// Define one at namespace scope to register `info`, which has a `name`, its
// own `params`, and a static `Kind`.
template <typename Info>
class Registered
{
  public:
    explicit Registered(const Info &info)
    {
        addEntry({Info::Kind,
                  info.name,
                  info.params,
                  std::make_shared<Info>(info),
                  {},
                  {}});
    }

    static std::map<std::string, Info>
    all(const Plugins &plugins = {})
    {
        std::map<std::string, Info> found;
        for (const auto &[name, entry] : entriesOf(Info::Kind, plugins))
            found.emplace(name, infoOf(*entry));
        return found;
    }

    static const Info &
    find(const std::string &what, const std::string &name,
         const Plugins &plugins = {})
    {
        return infoOf(findEntry(Info::Kind, what, name, plugins));
    }

    // The next two are for callers that know no run. A built-in entry wins, so
    // that what an earlier run has loaded cannot change their answer.
    static const Info &
    findOutsideRun(const std::string &what, const std::string &name)
    {
        const bool own =
            entriesOf(Info::Kind, {}).count(lowerCase(trim(name)));
        return find(what, name, own ? Plugins() : loadedPlugins());
    }

    static const std::vector<Info> &
    builtIn()
    {
        static const std::vector<Info> list = [] {
            std::vector<Info> found;
            for (const auto &named : all())
                found.push_back(named.second);
            return found;
        }();
        return list;
    }

    // Those that the entries declare.
    static ParamSpecs
    params(const Plugins &plugins)
    {
        ParamSpecs specs;
        for (const auto &named : entriesOf(Info::Kind, plugins))
            specs += named.second->params;
        return specs;
    }

    // The parameter that chooses an entry, which is named after their kind.
    static ParamSpec
    choice(const std::string &usual, const std::string &help,
           const Plugins &plugins)
    {
        std::vector<std::string> names{usual};
        for (const auto &named : entriesOf(Info::Kind, plugins)) {
            if (named.first != usual)
                names.push_back(named.first);
        }
        return ParamSpec::choice(Info::Kind, names, help);
    }

    static const Info &
    chosen(const ParamSet &params)
    {
        return find(Info::Kind, params.text(Info::Kind), params.plugins());
    }

  private:
    static const Info &
    infoOf(const RegistryEntry &entry)
    {
        return *static_cast<const Info *>(entry.info.get());
    }
};

} // namespace secnvm

#endif // SECNVM_BASE_REGISTRY_HH
