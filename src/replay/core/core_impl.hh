// The rules of timing that a core's general path and its short cuts share.

#ifndef SECNVM_REPLAY_CORE_CORE_IMPL_HH
#define SECNVM_REPLAY_CORE_CORE_IMPL_HH

#include <algorithm>

#include "replay/core/core.hh"

namespace secnvm::replay
{

inline void
Core::stallUntil(Pace &at, Ticks time, Stall cause)
{
    if (time > at.front) {
        stalled[static_cast<unsigned>(cause)] += time - at.front;
        at.front = time;
    }
}

// When an instruction retires if nothing holds up those since the latest.
inline Core::Ticks
Core::turnOf(const Pace &at, uint64_t instruction) const
{
    return at.retiredAt + (instruction - at.retiredPosition) * retireStep;
}

[[gnu::always_inline]] inline Core::Ticks
Core::retire(Pace &at, uint64_t instruction, Ticks ready, Stall cause)
{
    const Ticks turn = turnOf(at, instruction);
    at.retireCause = ready > turn ? cause : at.retireCause;
    at.retiredAt = std::max(turn, ready);
    at.retiredPosition = instruction;

    // The instruction `window` later enters once this one has retired. That
    // matters only if the core would otherwise get there sooner.
    const uint64_t admitted = instruction + window;
    if (__builtin_expect(
            ready > at.front + (admitted - at.position) * dispatchStep, 0) &&
        ready > turn)
        addLimit({admitted, at.retiredAt, at.retireCause});
    return at.retiredAt;
}

[[gnu::always_inline]] inline void
Core::retireLoad(Pace &at, uint64_t instruction, Load &load)
{
    load.retireAt = retire(at, instruction, load.time, Stall::Load);
    load.cause = at.retireCause;
}

[[gnu::always_inline]] inline void
Core::retireStore(Pace &at, uint64_t instruction, Ticks entered_at)
{
    stores.commit(roundUp(
        retire(at, instruction, entered_at + ResultDelay, Stall::Load)));
}

// The load that an access depends on. Without one, the load whose entry is
// next to be taken stands in: it has retired, so it can delay no other load.
inline Core::Load &
Core::producer(const Access &access, uint64_t taken)
{
    const uint64_t back = access.dependence - uint64_t(1);
    return recentLoads[taken - 1 - std::min(back, loadQueue - 1)];
}

} // namespace secnvm::replay

#endif // SECNVM_REPLAY_CORE_CORE_IMPL_HH
