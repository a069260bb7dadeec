// No verification: the cost of the store alone.

#include "mem/secure/kv/scheme.hh"

namespace secnvm::kv
{
namespace
{

class PlainStore : public Scheme
{
  public:
    explicit PlainStore(const Context &context)
        : work(context.work), prover(context.prover)
    {}

    static Layout
    layout(const ParamSet &params)
    {
        Layout plan;
        plan.workers = params.count("workers");
        return plan;
    }

    Answer
    serve(unsigned worker, const Request &request) override
    {
        work[worker].accesses++;
        return {prover ? prover->apply(request) : Datum(), {}};
    }

  private:
    std::vector<Work> &work;
    Prover *const prover;
};

const SchemeRegistration<PlainStore> plainStore("plain", "No verification");

} // anonymous namespace
} // namespace secnvm::kv
