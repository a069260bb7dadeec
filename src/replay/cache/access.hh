// What the cores execute: a trace's records after the page map and the caches
// have seen them. Each access lies in one physical line, and says where that
// line was found and what it pushed out.

#ifndef SECNVM_REPLAY_CACHE_ACCESS_HH
#define SECNVM_REPLAY_CACHE_ACCESS_HH

#include <cstdint>
#include <vector>

#include "replay/input.hh"

namespace secnvm::replay
{

enum class Level : uint8_t
{
    L1,
    L2,
    Llc,
    Memory,
};

struct Access
{
    // In `flags`: a store that hits in L1, but must ask L2 for leave to write.
    static constexpr uint8_t Upgrade = 128;
    // A flush with the flag NonTemporal sends a line that such stores have
    // written. With this one they wrote only a part, so the rest is read
    // first.
    static constexpr uint8_t Partial = 64;

    Addr addr = 0;
    // These three and `flags` are as in a Record, but `dependence` counts
    // accesses, and `value` is an offset in AccessBatch::values.
    uint32_t instructions = 0;
    uint32_t value = 0;
    uint16_t dependence = 0;
    uint8_t size = 0;
    Op op = Op::Compute;
    uint8_t flags = 0;
    Level level = Level::L1;
    // The dirty lines that it sends to memory: the next so many of
    // AccessBatch::writeBacks. A flush sends at most its own.
    uint8_t writeBacks = 0;
    // Set only for a mispredicted branch with no flag, and for a load or a
    // store that hits in L1, sends nothing to memory, and has no flag but
    // Stack. A core has a short cut for those.
    bool plain = false;
};

struct Mapping
{
    Addr virtualAddr = 0;
    Addr physical = 0;
};

struct AccessBatch
{
    std::vector<Access> accesses;
    std::vector<Addr> writeBacks;
    std::vector<uint8_t> values;
    // With `functional`, the pages that these accesses are the first to use.
    std::vector<Mapping> newPages;

    void
    clear()
    {
        accesses.clear();
        writeBacks.clear();
        values.clear();
        newPages.clear();
    }
};

} // namespace secnvm::replay

#endif // SECNVM_REPLAY_CACHE_ACCESS_HH
