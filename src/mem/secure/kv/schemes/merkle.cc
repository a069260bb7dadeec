// A sparse Merkle tree with verifier caching (the paper's Section 4). A record
// can enter only the cache that holds its parent, so one verifier, which holds
// the root, does everything. Every answer is final at once.

#include "mem/secure/kv/scheme.hh"
#include "mem/secure/kv/tree_cache.hh"

namespace secnvm::kv
{
namespace
{

class MerkleStore : public Scheme
{
  public:
    explicit MerkleStore(const Context &context)
        : capacity(context.params.count("verifier_cache")),
          lazy(context.params.flag("lazy_updates")),
          channel(0, context.work[0], context.prover),
          cache(context.shape, channel, capacity)
    {
        cache.open(Key::root());
    }

    static Layout
    layout(const ParamSet &)
    {
        return {1, 1, std::nullopt, true};
    }

    Answer
    serve(unsigned, const Request &request) override
    {
        const bool put = request.written.has_value();
        const Place record = cache.fetch(Key::data(request.key), put);
        const Answer answer = channel.validate(record, request);
        if (put)
            cache.written(record, lazy);
        cache.shrinkTo(capacity);
        return answer;
    }

  private:
    const Slot capacity;
    const bool lazy;
    Channel channel;
    TreeCache cache;
};

const SchemeRegistration<MerkleStore>
    merkleStore("merkle", "A cached sparse Merkle tree; serial, with no wait "
                          "for a verdict");

} // anonymous namespace
} // namespace secnvm::kv
