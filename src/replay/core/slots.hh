// A fixed array for items that are numbered in sequence. An item stays in
// place until one that is at least `count` later overwrites it.

#ifndef SECNVM_REPLAY_CORE_SLOTS_HH
#define SECNVM_REPLAY_CORE_SLOTS_HH

#include <cstdint>
#include <vector>

namespace secnvm::replay
{

template <typename T>
class Slots
{
  public:
    explicit Slots(uint64_t count)
    {
        while (mask + 1 < count)
            mask = 2 * mask + 1;
        items.resize(mask + 1);
    }

    T &
    operator[](uint64_t number)
    {
        return items[number & mask];
    }
    const T &
    operator[](uint64_t number) const
    {
        return items[number & mask];
    }

  private:
    uint64_t mask = 0;
    std::vector<T> items;
};

} // namespace secnvm::replay

#endif // SECNVM_REPLAY_CORE_SLOTS_HH
