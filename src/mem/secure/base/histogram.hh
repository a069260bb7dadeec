// A latency distribution in bounded memory. Values below 256 are exact;
// larger ones fall into buckets less than 0.8% wide.

#ifndef SECNVM_BASE_HISTOGRAM_HH
#define SECNVM_BASE_HISTOGRAM_HH

#include <cstddef>
#include <cstdint>
#include <vector>

namespace secnvm
{

class Histogram
{
  public:
    void
    sample(uint64_t value)
    {
        const unsigned shift = 63 - __builtin_clzll(value | Steps) - StepBits;
        const size_t index = size_t(shift) * Steps + (value >> shift);
        if (index >= buckets.size())
            grow(index + 1);
        buckets[index].count++;
        buckets[index].sum += value;
        total++;
    }

    // Takes each of the other's samples so many times.
    void add(const Histogram &other, uint64_t times);

    uint64_t
    samples() const
    {
        return total;
    }

    // Both are 0 without samples. A percentile is the mean of the bucket that
    // holds its rank, so it is exact where that bucket holds one value.
    double mean() const;
    double percentile(double percent) const;

    // Calls visit(mean, samples) for each bucket that holds any, in order.
    template <typename Visit>
    void
    forEach(const Visit &visit) const
    {
        for (const Bucket &bucket : buckets) {
            if (bucket.count > 0) {
                visit(static_cast<double>(bucket.sum) /
                          static_cast<double>(bucket.count),
                      bucket.count);
            }
        }
    }

  private:
    static constexpr unsigned StepBits = 7;
    static constexpr uint64_t Steps = uint64_t(1) << StepBits;

    struct Bucket
    {
        uint64_t count = 0;
        uint64_t sum = 0;
    };

    [[gnu::noinline, gnu::cold]] void
    grow(size_t size)
    {
        buckets.resize(size);
    }

    std::vector<Bucket> buckets;
    uint64_t total = 0;
};

} // namespace secnvm

#endif // SECNVM_BASE_HISTOGRAM_HH
