// Says which stretches of a run are warmed, which are windows, and which lead
// into one. The run is a row of equal cells, and the cells form strata. One
// cell of each stratum, drawn at random, is its window, so no loop can fall in
// step with the windows.
//
// A run's length is unknown until it ends. So strata begin at one cell, which
// leaves a very short run all in detail, and grow with the cells before them.
//
// A large sync's persists all come at its fence, where chance would seldom put
// a window. So its cells are taken out of the strata, and all are measured.

#ifndef SECNVM_SAMPLING_WINDOW_PLAN_HH
#define SECNVM_SAMPLING_WINDOW_PLAN_HH

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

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
    // `growth` times its `cells`, until it has `stores`. After a flush, and in
    // a lull between stores, it grows all the way.
    struct Lead
    {
        uint64_t cells = 0;
        uint64_t stores = 0;
        // The stores of a cell with fewer are too far apart to queue up.
        uint64_t fewestStores = 1;
        uint64_t growth = 5;
    };

    // The flushes to a fence that make a sync large.
    static constexpr uint64_t LargeSync = 512;

    // The first `usual_cells` get about `samples` windows. Wherever a longer
    // run ends, its variance is about that of `samples` equal strata.
    WindowPlan(uint64_t samples, uint64_t usual_cells, uint64_t cell_work,
               Lead lead, uint64_t seed)
        : samples(samples), usualCells(usual_cells), cellWork(cell_work),
          lead(lead), random(seed ^ 0x5a3b1e)
    {}

    // These two are of the present cell.
    Treatment
    treatment() const
    {
        if (syncWork > 0 || cell == window)
            return Treatment::Window;
        return leading ? Treatment::Lead : Treatment::Warm;
    }
    // The cells that a window stands for.
    uint64_t
    weight() const
    {
        return syncWork > 0 ? 1 : stratum;
    }

    // The stores that fill the queues.
    uint64_t
    queueRoom() const
    {
        return lead.stores;
    }

    // The program's, in the present cell. Only stores that must persist count.
    void
    noteStores(uint64_t count)
    {
        cellStores += count;
    }
    void
    noteFlush()
    {
        cellFlushes++;
        unfenced++;
        flushed = true;
    }
    void
    noteFence()
    {
        unfenced = 0;
    }

    // Ends the present cell. Returns whether it was the last of a window.
    bool
    advance()
    {
        const uint64_t stores = std::exchange(cellStores, 0);
        bool ends_window = cell == window;
        if (syncWork > 0) {
            syncWork -= std::min(syncWork, cellWork);
            ends_window = syncWork == 0 || ++syncCells % LongestWindow == 0;
        } else {
            advanceStratum(stores);
        }
        const uint64_t flushes = std::exchange(cellFlushes, 0);
        if (unfenced >= LargeSync && flushes > 2 * stores &&
            flushes * FlushWork >= cellWork)
            measureSync(flushes);
        return ends_window;
    }

    // Between two cells: measures all the next, for long enough that so many
    // more flushes of a large sync get through.
    void
    measureSync(uint64_t flushes)
    {
        syncWork =
            std::max(syncWork, LargeSync * FlushWork) + flushes * FlushWork;
    }

  private:
    // However early the run ends, enough windows show its variance.
    static constexpr uint64_t LeastStrata = 25;
    // For a flush, and for its persist to get through or to hold the core.
    static constexpr uint64_t FlushWork = 192;
    // Of a sync, in cells. The phases of a run are no finer than its windows.
    static constexpr uint64_t LongestWindow = 16;

    void
    advanceStratum(uint64_t stores)
    {
        const uint64_t longest = lead.growth * lead.cells;
        const bool busy = stores >= lead.fewestStores;
        if (busy)
            drainedBy = cell + longest;
        if (cell++ == window) {
            lastWindow = window;
            leading = flushed = false;
            drawWindow();
        }
        const uint64_t ahead = window - cell;
        const bool sparse = busy && stores * (ahead - 1) < lead.stores;
        // A lead starts from the last window's levels, which are those of
        // another phase, and needs time to lose them.
        const bool lull = !busy && drainedBy > lastWindow;
        // Flushed lines delay the reads of their neighbours, so they need time
        // to replace the last window's writes in the device's queue.
        leading |= ahead <= (sparse || lull || flushed ? longest : lead.cells);
    }

    void
    drawWindow()
    {
        // Growth in proportion would spend most windows on the start.
        const auto scale = static_cast<uint64_t>(
            std::sqrt(static_cast<double>(stratumEnd * usualCells)));
        stratum = std::min(2 * std::max(scale, stratumEnd) / samples,
                           stratumEnd / LeastStrata);
        // A cell that even the shortest lead takes may as well be measured.
        if (stratum <= lead.cells + 1)
            stratum = 1;
        window = stratumEnd + random.below(stratum);
        stratumEnd += stratum;
    }

    const uint64_t samples;
    const uint64_t usualCells;
    const uint64_t cellWork;
    const Lead lead;
    Random random;
    uint64_t cell = 0;
    bool leading = false;
    uint64_t lastWindow = 0;
    // The cell by which the queues are rid of the stores so far.
    uint64_t drainedBy = 0;
    // The next window, and the length and the end of its stratum.
    uint64_t window = 0;
    uint64_t stratum = 1;
    uint64_t stratumEnd = 1;
    // Since the last window of a stratum.
    bool flushed = false;
    uint64_t cellStores = 0;
    uint64_t cellFlushes = 0;
    // The flushes since the last fence.
    uint64_t unfenced = 0;
    // The work that a large sync's windows still take.
    uint64_t syncWork = 0;
    uint64_t syncCells = 0;
};

} // namespace secnvm

#endif // SECNVM_SAMPLING_WINDOW_PLAN_HH
