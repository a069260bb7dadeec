// A scheme is the untrusted host: it chooses the calls that get each request
// verified. It is one file in schemes/, which registers it. It never sees a
// value or a hash, so it makes the same calls whether or not they are real.

#ifndef SECNVM_KV_SCHEME_HH
#define SECNVM_KV_SCHEME_HH

#include <memory>
#include <string>
#include <vector>

#include "mem/secure/base/registry.hh"
#include "mem/secure/kv/channel.hh"

namespace secnvm::kv
{

// What a scheme asks to be set up for it.
struct Layout
{
    unsigned workers = 1;
    // The first `workers` of them serve a client each.
    unsigned verifiers = 0;
    // Verification is deferred, in epochs, if there is one.
    std::optional<unsigned> frontierHeight;
    // Whether Merkle records are part of what the host keeps reading.
    bool walksTree = false;
};

struct Context
{
    const ParamSet &params;
    TreeShape &shape;
    // One for each worker.
    std::vector<Work> &work;
    // Null when only counting.
    Prover *prover;
};

class Scheme
{
  public:
    virtual ~Scheme() = default;

    virtual Answer serve(unsigned worker, const Request &request) = 0;

    // Does all that the verdict on the open epoch needs, and returns it.
    virtual Receipt
    closeEpoch()
    {
        return {};
    }
};

struct SchemeInfo
{
    static constexpr const char *Kind = "kv scheme";

    std::string name;
    std::string help;
    // Its own parameters. They are part of every run's ParamSet.
    ParamSpecs params;
    Layout (*layout)(const ParamSet &);
    std::unique_ptr<Scheme> (*make)(const Context &);
};

using Schemes = Registered<SchemeInfo>;

// The first release's names for what Schemes does.
inline const SchemeInfo &
findScheme(const std::string &name)
{
    return Schemes::findOutsideRun("scheme", name);
}

inline const std::vector<SchemeInfo> &
registeredSchemes()
{
    return Schemes::builtIn();
}

// Define one at namespace scope. T has a static `layout`.
template <typename T>
struct SchemeRegistration : Schemes
{
    SchemeRegistration(const char *name, const char *help,
                       const ParamSpecs &params = {})
        : Schemes({name, help, params, &T::layout,
                   [](const Context &with) -> std::unique_ptr<Scheme> {
                       return std::make_unique<T>(with);
                   }})
    {}
};

} // namespace secnvm::kv

#endif // SECNVM_KV_SCHEME_HH
