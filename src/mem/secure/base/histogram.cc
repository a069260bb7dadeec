#include "mem/secure/base/histogram.hh"

namespace secnvm
{

double
Histogram::mean() const
{
    double sum = 0;
    for (const Bucket &bucket : buckets)
        sum += static_cast<double>(bucket.sum);
    return total ? sum / static_cast<double>(total) : 0;
}

double
Histogram::percentile(double percent) const
{
    const double rank = percent * static_cast<double>(total) / 100;
    uint64_t seen = 0;
    for (const Bucket &bucket : buckets) {
        seen += bucket.count;
        if (bucket.count > 0 && static_cast<double>(seen) >= rank) {
            return static_cast<double>(bucket.sum) /
                   static_cast<double>(bucket.count);
        }
    }
    return 0;
}

} // namespace secnvm
