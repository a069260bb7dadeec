// Seeded random numbers that are the same on every machine, which the
// standard library's distributions are not. The generator is SplitMix64
// (Steele, Lea and Flood, 2014).

#ifndef SECNVM_BASE_RANDOM_HH
#define SECNVM_BASE_RANDOM_HH

#include <cstdint>

namespace secnvm
{

// A bijection that scatters nearby values.
constexpr uint64_t
mix64(uint64_t x)
{
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

class Random
{
  public:
    explicit Random(uint64_t seed) : state(mix64(seed)) {}

    uint64_t
    next()
    {
        return mix64(state += 0x9e3779b97f4a7c15);
    }

    // Uniform in [0, bound).
    uint64_t
    below(uint64_t bound)
    {
        return static_cast<uint64_t>(__uint128_t(next()) * bound >> 64);
    }

    // Uniform in [0, 1).
    double
    unit()
    {
        return static_cast<double>(next() >> 11) * 0x1p-53;
    }

    bool
    chance(double probability)
    {
        return unit() < probability;
    }

  private:
    uint64_t state;
};

} // namespace secnvm

#endif // SECNVM_BASE_RANDOM_HH
