// A value for every address, which changes by ranges. A range may end at the
// top of the address space.

#ifndef SECNVM_WORKLOADS_TRACE_RANGE_MAP_HH
#define SECNVM_WORKLOADS_TRACE_RANGE_MAP_HH

#include <iterator>
#include <map>

#include "mem/secure/base/types.hh"

namespace secnvm::workloads
{

template <typename Value>
class RangeMap
{
  public:
    void
    set(Addr start, uint64_t bytes, Value value)
    {
        if (bytes == 0)
            return;
        const Addr end = start + bytes;
        auto after = edges.end();
        if (end > start)
            after = edges.emplace(end, at(end)).first;
        edges.erase(edges.lower_bound(start), after);
        edges[start] = value;
    }

    Value
    at(Addr addr) const
    {
        return std::prev(edges.upper_bound(addr))->second;
    }

  private:
    // The value from each key, and up to the next.
    std::map<Addr, Value> edges{{0, Value()}};
};

} // namespace secnvm::workloads

#endif // SECNVM_WORKLOADS_TRACE_RANGE_MAP_HH
