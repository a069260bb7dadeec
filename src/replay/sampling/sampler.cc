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
            if (measuring && access->op == Op::Flush)
                plan.noteFlush();
            else if (access->op == Op::Fence)
                plan.noteFence();
        }
        left -= static_cast<int64_t>(work);
    }
    cursor = access - chunk.accesses.data();
    room = left;
    if (measuring)
        plan.noteStores(stores);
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
    return measuring ? plan.treatment() : Treatment::Warm;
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
    piece.weight = plan.weight();
    piece.endsWindow = false;
    if (piece.treatment != Treatment::Warm)
        piece.detailed.values = chunk.values;
    do {
        fill(piece);
        if (room <= 0) {
            room += cellWork;
            piece.endsWindow = plan.advance();
        } else if (piece.treatment != Treatment::Warm || chunk.endsWarmup ||
                   piece.warm.model.steps.size() >= MostSteps || !refill()) {
            break;
        }
    } while (!piece.endsWindow && treatment() == piece.treatment);
    piece.endsWarmup = chunk.endsWarmup;
    if (piece.endsWarmup) {
        measuring = true;
        room = cellWork;
    }
    return true;
}

} // namespace secnvm::replay
