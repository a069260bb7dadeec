#include "replay/sampling/sampler.hh"

#include <algorithm>
#include <limits>

#include "mem/secure/sampling/cells.hh"

namespace secnvm::replay
{

Sampler::Sampler(Feeder &feeder, const ParamSet &params,
                 const RunOptions &options)
    : feeder(feeder),
      plan(planWindows(options.samples, params, params.count("sample_window"),
                       params.count("sample_lead"),
                       params.count("store_buffer"))),
      cellWork(static_cast<int64_t>(params.count("sample_window"))),
      volatileFlags(params.flag("persist_stack") ? 0 : Record::Stack),
      measuring(options.warmup == 0),
      room(measuring ? cellWork : std::numeric_limits<int64_t>::max())
{}

inline bool
Sampler::persists(const Access &access) const
{
    return (access.op == Op::Store) & !(access.flags & volatileFlags);
}

// The flushes of a sync have no instructions.
inline unsigned
Sampler::tripsOf(const Access &access)
{
    return (access.level == Level::Memory) + access.writeBacks +
           (access.op == Op::Flush);
}

inline void
Sampler::noteOrdering(Op op)
{
    if (op == Op::Flush) {
        cellFlushes++;
        unfenced++;
    } else if (op == Op::Fence) {
        unfenced = 0;
    }
}

template <typename Take>
uint64_t
Sampler::takeCell(const Take &take)
{
    uint64_t instructions = 0;
    uint64_t stores = 0;
    int64_t left = room;
    Access *access = chunk.accesses.data() + cursor;
    const Access *const end = chunk.accesses.data() + chunk.accesses.size();
    for (; access != end && left > 0; access++) {
        // A long stretch of instructions may fill many cells.
        if (access->instructions > left && !(access->flags & Record::Timed)) {
            Access first;
            first.instructions = std::exchange(left, 0);
            access->instructions -= first.instructions;
            instructions += first.instructions;
            take(first, false);
            break;
        }
        instructions += access->instructions;
        const bool persistent = persists(*access);
        uint64_t work = access->instructions + persistent * StoreWork;
        stores += persistent;
        take(*access, persistent);
        if (!access->plain) {
            work += tripsOf(*access) * TrafficWork;
            victims += access->writeBacks;
            noteOrdering(access->op);
        }
        left -= static_cast<int64_t>(work);
    }
    cursor = access - chunk.accesses.data();
    room = left;
    cellStores += stores;
    return instructions;
}

void
Sampler::fill(Piece &piece)
{
    if (piece.treatment == Treatment::Warm) {
        piece.instructions +=
            takeCell([&](const Access &access, bool persistent) {
                piece.warm.add(access, victims, persistent);
            });
        return;
    }
    AccessBatch &batch = piece.detailed;
    const Addr *const first = victims;
    piece.instructions += takeCell(
        [&](const Access &access, bool) { batch.accesses.push_back(access); });
    batch.writeBacks.insert(batch.writeBacks.end(), first, victims);
}

bool
Sampler::endCell()
{
    constexpr uint64_t FewestFlushes = 512;
    // For a flush, and for its persist to get through or to hold the core.
    constexpr uint64_t FlushWork = 192;
    // In cells. The phases of a run are no finer than its windows.
    constexpr uint64_t LongestWindow = 16;
    const uint64_t stores = std::exchange(cellStores, 0);
    const uint64_t flushes = std::exchange(cellFlushes, 0);
    const bool within = syncWork > 0;
    const bool window = plan.treatment() == Treatment::Window;
    room += cellWork;
    if (within)
        syncWork -= std::min<uint64_t>(syncWork, cellWork);
    else
        plan.advance(stores);
    if (unfenced >= FewestFlushes && flushes > 2 * stores &&
        flushes * FlushWork >= static_cast<uint64_t>(cellWork)) {
        syncWork = std::max(syncWork, FewestFlushes * FlushWork) +
                   flushes * FlushWork;
    }
    return within ? syncWork == 0 || ++syncCells % LongestWindow == 0 : window;
}

bool
Sampler::refill()
{
    if (cursor < chunk.accesses.size())
        return true;
    cursor = 0;
    const bool more = feeder.next(chunk);
    victims = chunk.writeBacks.data();
    return more;
}

Treatment
Sampler::treatment() const
{
    if (!measuring)
        return Treatment::Warm;
    return syncWork > 0 ? Treatment::Window : plan.treatment();
}

bool
Sampler::next(Piece &piece)
{
    // Each machine that takes a piece first pulls its own state into the
    // host's caches, so a piece that only warms spans many chunks.
    constexpr size_t MostSteps = 1 << 16;
    if (!refill())
        return false;
    piece.warm.clear();
    piece.detailed.clear();
    piece.instructions = 0;
    piece.treatment = treatment();
    piece.weight = syncWork > 0 ? 1 : plan.weight();
    piece.endsWindow = false;
    if (piece.treatment != Treatment::Warm)
        piece.detailed.values = chunk.values;
    do {
        fill(piece);
        if (room <= 0) {
            piece.endsWindow = endCell();
        } else if (piece.treatment != Treatment::Warm || chunk.endsWarmup ||
                   piece.warm.model.steps.size() >= MostSteps || !refill()) {
            break;
        }
    } while (!piece.endsWindow && treatment() == piece.treatment);
    piece.endsWarmup = chunk.endsWarmup;
    if (piece.endsWarmup) {
        measuring = true;
        room = cellWork;
        cellStores = cellFlushes = 0;
    }
    return true;
}

} // namespace secnvm::replay
