// An array over 64-bit indices, in which only runs of neighbours that are used
// take room. Where indices cluster, as page numbers do, an element costs a few
// bytes beside itself. In a FlatMap it costs two cells or more.

#ifndef SECNVM_BASE_SPARSE_ARRAY_HH
#define SECNVM_BASE_SPARSE_ARRAY_HH

#include <array>
#include <deque>

#include "mem/secure/base/flat_map.hh"

namespace secnvm
{

// An element is T() until it is changed, and never moves.
template <typename T>
class SparseArray
{
  public:
    T &
    operator[](uint64_t index)
    {
        Run *const *run = runs.find(index / RunLength);
        return (run ? **run : addRun(index / RunLength))[index % RunLength];
    }

    // Takes no room for an element that is not there.
    T
    get(uint64_t index) const
    {
        Run *const *run = runs.find(index / RunLength);
        return run ? (**run)[index % RunLength] : T();
    }

  private:
    static constexpr unsigned RunLength = 8;
    using Run = std::array<T, RunLength>;

    [[gnu::noinline]] Run &
    addRun(uint64_t number)
    {
        return *(runs[number] = &stored.emplace_back());
    }

    FlatMap<Run *> runs;
    std::deque<Run> stored;
};

} // namespace secnvm

#endif // SECNVM_BASE_SPARSE_ARRAY_HH
