// Says which stretches of a run are warmed, which are windows, and which lead
// into one. The run is a row of equal cells, and the cells form strata. One
// cell of each stratum, drawn at random, is its window, so no loop can fall in
// step with the windows.
//
// A run's length is unknown until it ends. So strata begin at one cell, which
// leaves a very short run all in detail, and grow with the cells before them.

#ifndef SECNVM_SAMPLING_WINDOW_PLAN_HH
#define SECNVM_SAMPLING_WINDOW_PLAN_HH

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "mem/secure/base/random.hh"

namespace secnvm
{

enum class Treatment : uint8_t
{
    Warm,
    // In detail, to fill the queues, but not measured.
    Lead,
    Window,
};

class WindowPlan
{
  public:
    // Sparse stores take many cells to fill the queues. So a lead grows, up to
    // LongestLead times its `cells`, until it has `stores`.
    struct Lead
    {
        uint64_t cells = 0;
        uint64_t stores = 0;
        // The stores of a cell with fewer are too far apart to queue up.
        uint64_t fewestStores = 1;
    };

    // The first `usual_cells` get about `samples` windows. Wherever a longer
    // run ends, its variance is about that of `samples` equal strata.
    WindowPlan(uint64_t samples, uint64_t usual_cells, Lead lead,
               uint64_t seed)
        : samples(samples), usualCells(usual_cells), lead(lead),
          random(seed ^ 0x5a3b1e)
    {}

    // These two are of the present cell.
    Treatment
    treatment() const
    {
        if (cell == window)
            return Treatment::Window;
        return leading ? Treatment::Lead : Treatment::Warm;
    }
    // The cells that a window stands for.
    uint64_t
    weight() const
    {
        return stratum;
    }

    // The stores that fill the queues.
    uint64_t
    queueRoom() const
    {
        return lead.stores;
    }

    // `stores` are those of the present cell that must persist.
    void
    advance(uint64_t stores)
    {
        if (cell++ == window) {
            leading = false;
            drawWindow();
        }
        const uint64_t ahead = window - cell;
        leading |= ahead <= lead.cells || (ahead <= LongestLead * lead.cells &&
                                           stores >= lead.fewestStores &&
                                           stores * (ahead - 1) < lead.stores);
    }

  private:
    // However early the run ends, enough windows show its variance.
    static constexpr uint64_t LeastStrata = 25;
    static constexpr uint64_t LongestLead = 5;

    void
    drawWindow()
    {
        // Growth in proportion would spend most windows on the start.
        const auto scale = static_cast<uint64_t>(
            std::sqrt(static_cast<double>(stratumEnd * usualCells)));
        stratum = std::min(2 * std::max(scale, stratumEnd) / samples,
                           stratumEnd / LeastStrata);
        // A cell that is simulated in detail anyway may as well be measured.
        if (stratum <= lead.cells + 1)
            stratum = 1;
        window = stratumEnd + random.below(stratum);
        stratumEnd += stratum;
    }

    const uint64_t samples;
    const uint64_t usualCells;
    const Lead lead;
    Random random;
    uint64_t cell = 0;
    bool leading = false;
    // The next window, and the length and the end of its stratum.
    uint64_t window = 0;
    uint64_t stratum = 1;
    uint64_t stratumEnd = 1;
};

} // namespace secnvm

#endif // SECNVM_SAMPLING_WINDOW_PLAN_HH
