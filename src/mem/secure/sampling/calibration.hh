// Weights for the windows of a sampled run: the regression estimator of survey
// sampling (Deville and Sarndal, 1992). Some counts, such as stores and
// misses, are known for the whole run as well as for each window. The weights
// are those closest to the plan's that reproduce these totals, so whatever
// follows from those counts is estimated without error.

#ifndef SECNVM_SAMPLING_CALIBRATION_HH
#define SECNVM_SAMPLING_CALIBRATION_HH

#include <valarray>
#include <vector>

namespace secnvm
{

class Calibration
{
  public:
    // A value for each window.
    using Column = std::valarray<double>;

    // A window whose planned weight is 1 stands for itself, and keeps it.
    explicit Calibration(const Column &planned);

    // Makes total(column) equal `known`, unless too few windows tell the
    // column apart from those that are matched already. A `rough`
    // total is also left alone if chance cannot explain its gap: it is then
    // the total of something else, and matching it would distort all others.
    void match(Column column, double known, bool rough = false);

    double
    total(const Column &column) const
    {
        return (weights * column).sum();
    }

    // Each window's part in the error of that. Their squares add up to its
    // variance, if the windows are independent.
    Column errors(const Column &column) const;

    // The total, or 0 if it lies within so many standard errors of that.
    double beyondChance(const Column &column, double width) const;

  private:
    double
    dot(const Column &a, const Column &b) const
    {
        return (spread * a * b).sum();
    }

    const Column planned;
    // What the square of a window's value adds to the variance.
    const Column spread;
    Column weights;
    // The matched columns, orthonormal under dot().
    std::vector<Column> basis;
};

} // namespace secnvm

#endif // SECNVM_SAMPLING_CALIBRATION_HH
