#include "mem/secure/sampling/calibration.hh"

#include <cmath>

namespace secnvm
{
namespace
{

// With fewer windows behind it, a column's coefficient is mostly chance.
constexpr double LeastSupport = 8;
// In standard errors.
constexpr double WidestChance = 5;
constexpr double Rounding = 1e-12;

} // anonymous namespace

Calibration::Calibration(const Column &planned)
    : planned(planned), spread(planned * (planned - 1.0)), weights(planned)
{}

void
Calibration::match(Column column, double known, bool rough)
{
    // What is left of the column changes none of the totals matched so far.
    const double gap = known - total(column);
    const double whole = dot(column, column);
    for (const Column &unit : basis)
        column -= dot(unit, column) * unit;
    const Column shares = spread * column * column;
    const double rest = shares.sum();
    if (rest <= Rounding * whole ||
        rest * rest < LeastSupport * (shares * shares).sum())
        return;
    if (rough && std::abs(gap) > WidestChance * std::sqrt(rest))
        return;
    weights += gap / rest * spread * column;
    basis.emplace_back(column / std::sqrt(rest));
}

Calibration::Column
Calibration::errors(const Column &column) const
{
    Column residual = column;
    Column leverage(0.0, column.size());
    for (const Column &unit : basis) {
        residual -= dot(unit, residual) * unit;
        leverage += spread * unit * unit;
    }
    // The fit leans towards each window, which hides a part of its error.
    return std::sqrt(spread) * weights / planned * residual / (1.0 - leverage);
}

double
Calibration::beyondChance(const Column &column, double width) const
{
    const Column parts = errors(column);
    const double sum = total(column);
    return sum * sum > width * width * (parts * parts).sum() ? sum : 0;
}

} // namespace secnvm
