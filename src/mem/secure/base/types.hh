// The quantities that every layer shares. Time has a type of its own, so a
// count, an address or a time in another unit cannot be passed as a latency.

#ifndef SECNVM_BASE_TYPES_HH
#define SECNVM_BASE_TYPES_HH

#include <array>
#include <cstdint>
#include <limits>

namespace secnvm
{

// A point in time or a duration, in the unit that Tag names.
template <typename Tag>
class Time
{
  public:
    constexpr Time() = default;
    constexpr explicit Time(uint64_t count) : value(count) {}

    static constexpr Time
    never()
    {
        return Time(std::numeric_limits<uint64_t>::max());
    }

    constexpr uint64_t
    count() const
    {
        return value;
    }

    constexpr Time &
    operator+=(Time other)
    {
        value += other.value;
        return *this;
    }

    constexpr Time
    operator+(Time o) const
    {
        return Time(value + o.value);
    }
    constexpr Time
    operator-(Time o) const
    {
        return Time(value - o.value);
    }
    constexpr Time
    operator*(uint64_t n) const
    {
        return Time(value * n);
    }
    constexpr bool
    operator==(Time o) const
    {
        return value == o.value;
    }
    constexpr bool
    operator!=(Time o) const
    {
        return value != o.value;
    }
    constexpr bool
    operator<(Time o) const
    {
        return value < o.value;
    }
    constexpr bool
    operator<=(Time o) const
    {
        return value <= o.value;
    }
    constexpr bool
    operator>(Time o) const
    {
        return value > o.value;
    }
    constexpr bool
    operator>=(Time o) const
    {
        return value >= o.value;
    }

  private:
    uint64_t value = 0;
};

// Cycles of the core's clock.
using Cycles = Time<struct CyclesTag>;
using Nanoseconds = Time<struct NanosecondsTag>;
using Picoseconds = Time<struct PicosecondsTag>;

// A byte address. It is the same type as gem5's, so adapters need no casts.
using Addr = uint64_t;

constexpr unsigned LineBytes = 64;
constexpr unsigned PageBytes = 4096;
constexpr unsigned LinesPerPage = PageBytes / LineBytes;

using LineData = std::array<uint8_t, LineBytes>;

constexpr Addr
lineOf(Addr addr)
{
    return addr & ~Addr(LineBytes - 1);
}

constexpr uint64_t
pageNumber(Addr addr)
{
    return addr / PageBytes;
}

constexpr unsigned
lineInPage(Addr addr)
{
    return addr / LineBytes % LinesPerPage;
}

// The place of an address in a table that is direct-mapped by line.
template <typename Table>
constexpr auto &
slotOfLine(Table &table, Addr addr)
{
    return table[addr / LineBytes % table.size()];
}

} // namespace secnvm

#endif // SECNVM_BASE_TYPES_HH
