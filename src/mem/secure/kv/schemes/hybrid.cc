// FastVer's hybrid (the paper's Section 6). A data record is deferred for an
// epoch in which it is used, and otherwise in the tree. The Merkle records at
// deferred_depth are always deferred, which frees their subtrees from the root
// and lets each worker update its own, in key order.

#include <algorithm>

#include "mem/secure/kv/deferring_scheme.hh"
#include "mem/secure/kv/key_set.hh"

namespace secnvm::kv
{
namespace
{

class HybridStore : public DeferringScheme
{
  public:
    using DeferringScheme::DeferringScheme;

    static Layout
    layout(const ParamSet &params)
    {
        const unsigned height =
            Key::lca(0, params.count("records") - 1).height();
        const unsigned depth = params.count("deferred_depth");
        return layoutAt(params, height > depth ? height - depth : 1);
    }

  private:
    bool
    needsLoan(uint64_t key) override
    {
        return used.add(key);
    }

    // Subtrees are dealt to the workers in turn. The last is the root's, which
    // has the keys beyond the frontier.
    uint64_t
    subtreeOf(uint64_t key) const
    {
        return std::min(key >> height, shape.frontierSize());
    }

    Key
    topOf(uint64_t subtree) const
    {
        return subtree < shape.frontierSize() ? shape.frontier(subtree)
                                              : Key::root();
    }

    void
    settle(Keys &borrowed) override
    {
        used = KeySet();
        std::vector<Keys> shares(workers.size());
        for (const uint64_t key : borrowed)
            shares[subtreeOf(key) % workers.size()].push_back(key);
        for (size_t id = 0; id < workers.size(); id++)
            migrateOthers(id, update(workers[id], shares[id]));
    }

    // Returns the subtrees that it entered, in order.
    Keys
    update(Worker &worker, Keys &keys)
    {
        const auto before = [this](uint64_t a, uint64_t b) {
            return subtreeOf(a) < subtreeOf(b);
        };
        sortKeys(worker, keys.begin(), keys.end());
        if (!std::is_sorted(keys.begin(), keys.end(), before))
            std::stable_sort(keys.begin(), keys.end(), before);

        Keys entered;
        for (auto first = keys.begin(); first != keys.end();) {
            entered.push_back(subtreeOf(*first));
            enter(worker, topOf(entered.back()));
            auto last = first;
            for (; last != keys.end() && !before(*first, *last); ++last)
                worker.cache.lend(Key::data(*last));
            // Taking a record back moves the clock past the time of the loans,
            // hence a second pass. Going backwards, it finds a warm cache.
            for (auto key = last; key != first;)
                worker.cache.giveBack(Key::data(*--key));
            leave(worker, topOf(entered.back()));
            first = last;
        }
        return entered;
    }

    void
    migrateOthers(size_t id, const Keys &entered)
    {
        const uint64_t subtrees = shape.frontierSize() + 1;
        const size_t stride = workers.size();
        const uint64_t owned = (subtrees + stride - 1 - id) / stride;
        workers[id].back.migrate(
            owned - entered.size(), Key::root(), [&](const auto &visit) {
                for (uint64_t at = id; at < subtrees; at += stride) {
                    if (!std::binary_search(entered.begin(), entered.end(),
                                            at))
                        visit(topOf(at));
                }
            });
    }

    const unsigned height = shape.frontierHeight.value_or(0);
    KeySet used;
};

const SchemeRegistration<HybridStore>
    hybridStore("hybrid", "Defers the records in use, and returns them to a "
                          "partitioned tree in key order");

} // anonymous namespace
} // namespace secnvm::kv
