// What the schemes with epochs share. A worker has two verifiers. Its front
// one adds, validates and evicts a deferred record for each request, even a
// record that is still in the tree. Its back one works when the epoch closes,
// and first makes those claims good: its clock has stayed at the epoch's
// start, so it can lend records from the tree at the timestamp claimed.

#ifndef SECNVM_KV_DEFERRING_SCHEME_HH
#define SECNVM_KV_DEFERRING_SCHEME_HH

#include "mem/secure/kv/scheme.hh"
#include "mem/secure/kv/tree_cache.hh"

namespace secnvm::kv
{

class DeferringScheme : public Scheme
{
  public:
    explicit DeferringScheme(const Context &context);

    Answer serve(unsigned worker, const Request &request) override;
    Receipt closeEpoch() override;

  protected:
    struct Worker
    {
        Work &work;
        Channel front;
        Channel back;
        TreeCache cache;
    };

    using Keys = std::vector<uint64_t>;

    static Layout layoutAt(const ParamSet &params, unsigned frontier_height);

    // Whether the key is in the tree's care, and must be lent by it.
    virtual bool needsLoan(uint64_t key) = 0;

    // Lends these keys, which are in the order of their first use, and carries
    // every record that stays deferred into the next epoch.
    virtual void settle(Keys &borrowed) = 0;

    // Sorts if sorted_updates is set, and counts the work.
    void sortKeys(Worker &worker, Keys::iterator first, Keys::iterator last);

    // Between these, the worker's cache holds part of the subtree of `top`.
    void enter(Worker &worker, Key top);
    void leave(Worker &worker, Key top);

    TreeShape &shape;
    std::vector<Worker> workers;

  private:
    const bool sorted;
    Keys loans;
};

} // namespace secnvm::kv

#endif // SECNVM_KV_DEFERRING_SCHEME_HH
