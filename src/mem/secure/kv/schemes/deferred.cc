// Deferred verification (the paper's Section 5): every data record is always
// deferred, so closing an epoch scans them all. The tree has one use, which is
// to show that a key outside the loaded ones has no record yet.

#include "mem/secure/kv/deferring_scheme.hh"
#include "mem/secure/kv/key_set.hh"

namespace secnvm::kv
{
namespace
{

class DeferredStore : public DeferringScheme
{
  public:
    using DeferringScheme::DeferringScheme;

    static Layout
    layout(const ParamSet &params)
    {
        return layoutAt(params, 0);
    }

  private:
    bool
    needsLoan(uint64_t key) override
    {
        return key >= shape.records && known.add(key);
    }

    void
    settle(Keys &borrowed) override
    {
        Worker &first = workers.front();
        sortKeys(first, borrowed.begin(), borrowed.end());
        enter(first, Key::root());
        for (const uint64_t key : borrowed)
            first.cache.lend(Key::data(key));
        leave(first, Key::root());

        added.insert(added.end(), borrowed.begin(), borrowed.end());
        const uint64_t all = shape.records + added.size();
        for (size_t id = 0; id < workers.size(); id++) {
            scan(workers[id], all * id / workers.size(),
                 all * (id + 1) / workers.size());
        }
    }

    void
    scan(Worker &worker, uint64_t first, uint64_t end)
    {
        worker.back.migrate(end - first, Key::data(0), [&](const auto &visit) {
            for (uint64_t at = first; at < end; at++) {
                visit(Key::data(
                    at < shape.records ? at : added[at - shape.records]));
            }
        });
    }

    KeySet known;
    Keys added;
};

const SchemeRegistration<DeferredStore>
    deferredStore("deferred", "Multiset hashes, and a scan of every record "
                              "at the end of each epoch");

} // anonymous namespace
} // namespace secnvm::kv
