#include "mem/secure/kv/deferring_scheme.hh"

#include <algorithm>

namespace secnvm::kv
{

DeferringScheme::DeferringScheme(const Context &context)
    : shape(context.shape), sorted(context.params.flag("sorted_updates"))
{
    const unsigned count = context.work.size();
    const Slot capacity = context.params.count("verifier_cache");
    for (unsigned id = 0; id < count; id++) {
        Work &work = context.work[id];
        const Channel back(count + id, work, context.prover);
        workers.push_back({work, Channel(id, work, context.prover), back,
                           TreeCache(shape, back, capacity)});
    }
}

Layout
DeferringScheme::layoutAt(const ParamSet &params, unsigned frontier_height)
{
    const unsigned count = params.count("workers");
    return {count, 2 * count, frontier_height, frontier_height > 0};
}

Answer
DeferringScheme::serve(unsigned worker, const Request &request)
{
    if (needsLoan(request.key))
        loans.push_back(request.key);
    Channel &channel = workers[worker].front;
    const Place record{Key::data(request.key), 0};
    channel.addDeferred(record);
    const Answer answer = channel.validate(record, request);
    channel.evictDeferred(record);
    return answer;
}

Receipt
DeferringScheme::closeEpoch()
{
    settle(loans);
    loans.clear();
    Receipt verdict;
    for (Worker &worker : workers) {
        worker.front.closeEpoch(false);
        verdict = worker.back.closeEpoch(&worker == &workers.back());
    }
    return verdict;
}

void
DeferringScheme::sortKeys(Worker &worker, Keys::iterator first,
                          Keys::iterator last)
{
    const uint64_t count = last - first;
    if (!sorted || count < 2)
        return;
    std::sort(first, last);
    // A merge sort's bound, which is the same with every standard library.
    worker.work.comparisons += count * Key::lca(0, count - 1).height();
}

void
DeferringScheme::enter(Worker &worker, Key top)
{
    worker.back.restart();
    worker.back.addDeferred({top, 0});
    worker.cache.open(top);
}

void
DeferringScheme::leave(Worker &worker, Key top)
{
    worker.cache.shrinkTo(1);
    worker.back.carryOver({top, 0});
}

} // namespace secnvm::kv
