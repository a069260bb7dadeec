// Owns objects that come and go at a high rate. Their addresses are stable,
// so events may point at them.

#ifndef SECNVM_BASE_POOL_HH
#define SECNVM_BASE_POOL_HH

#include <cstddef>
#include <deque>
#include <vector>

#include "mem/secure/base/errors.hh"

namespace secnvm
{

template <typename T>
class Pool
{
  public:
    // A recycled object keeps its old state, and so its vectors' capacity.
    T &
    take()
    {
        return spares == 0 ? make() : *spare[--spares];
    }

    void
    give(T &object)
    {
        require(inUse() > 0, "a Pool got back more than it gave");
        spare[spares++] = &object;
    }

    size_t
    inUse() const
    {
        return spare.size() - spares;
    }

    // Spare ones too.
    template <typename Visit>
    void
    forEach(const Visit &visit) const
    {
        for (const T &object : objects)
            visit(object);
    }

  private:
    [[gnu::noinline, gnu::cold]] T &
    make()
    {
        spare.emplace_back();
        return objects.emplace_back();
    }

    std::deque<T> objects;
    // It has room for all, and holds the first `spares`.
    std::vector<T *> spare;
    size_t spares = 0;
};

} // namespace secnvm

#endif // SECNVM_BASE_POOL_HH
