// A first-in, first-out queue in one growing array. Unlike std::deque it
// stops allocating once it has reached its working size.

#ifndef SECNVM_BASE_RING_HH
#define SECNVM_BASE_RING_HH

#include <cstddef>
#include <utility>
#include <vector>

#include "mem/secure/base/errors.hh"

namespace secnvm
{

template <typename T>
class Ring
{
  public:
    bool
    empty() const
    {
        return head == tail;
    }
    size_t
    size() const
    {
        return tail - head;
    }

    // Index 0 is the oldest. A push may invalidate references.
    T &
    operator[](size_t i)
    {
        return items[place(i)];
    }
    const T &
    operator[](size_t i) const
    {
        return items[place(i)];
    }
    T &
    front()
    {
        return (*this)[0];
    }
    T &
    back()
    {
        return (*this)[size() - 1];
    }

    [[gnu::always_inline]] void
    push(T item)
    {
        extend() = std::move(item);
    }

    // Pushes an item that holds whatever was there before.
    [[gnu::always_inline]] T &
    extend()
    {
        if (size() > mask)
            grow();
        return items[tail++ & mask];
    }

    T
    pop()
    {
        require(!empty(), "pop() needs a Ring that is not empty");
        return std::move(items[head++ & mask]);
    }

  private:
    size_t
    place(size_t i) const
    {
        require(i < size(), "a Ring is empty, or shorter than the index");
        return (head + i) & mask;
    }

    [[gnu::noinline, gnu::cold]] void
    grow()
    {
        const size_t count = size();
        std::vector<T> larger(2 * count);
        for (size_t i = 0; i < count; i++)
            larger[i] = std::move((*this)[i]);
        items = std::move(larger);
        head = 0;
        tail = count;
        mask = items.size() - 1;
    }

    std::vector<T> items = std::vector<T>(2);
    size_t head = 0;
    size_t tail = 0;
    size_t mask = 1;
};

} // namespace secnvm

#endif // SECNVM_BASE_RING_HH
