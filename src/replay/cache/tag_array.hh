// The tags of one set-associative cache with LRU replacement. A line is in at
// most one way of its set.

#ifndef SECNVM_REPLAY_CACHE_TAG_ARRAY_HH
#define SECNVM_REPLAY_CACHE_TAG_ARRAY_HH

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "mem/secure/base/types.hh"

namespace secnvm::replay
{

class TagArray
{
  public:
    // Any whole number of sets will do.
    TagArray(uint64_t bytes, unsigned ways)
        : ways(ways), sets(bytes / LineBytes / ways),
          powerOfTwo((sets & (sets - 1)) == 0), blocks(sets * ways)
    {}

    // If the line is here, makes it the most recent, and dirty if `write`.
    bool
    touch(Addr line, bool write)
    {
        Block *block = find(line);
        if (block)
            use(*block, write);
        return block;
    }

    // Where the line was last seen.
    uint32_t
    placeOf(Addr line)
    {
        return slotOfLine(hints, line);
    }

    // As touch(), but looks only in that place.
    bool
    touchAt(uint32_t place, Addr line, bool write)
    {
        if (!blocks[place].holds(line))
            return false;
        use(blocks[place], write);
        return true;
    }

    // Adds a line that is not here. Gives the victim, if that was dirty.
    std::optional<Addr>
    insert(Addr line, bool dirty)
    {
        const uint64_t first = firstOfSet(line);
        uint64_t oldest = first;
        uint64_t least = blocks[first].used;
        for (uint64_t index = first + 1; index < first + ways; index++) {
            oldest = blocks[index].used < least ? index : oldest;
            least = std::min(least, blocks[index].used);
        }
        const Addr victim = blocks[oldest].tag;
        blocks[oldest] = {line | static_cast<Addr>(dirty), ++uses};
        slotOfLine(hints, line) = oldest;
        if (victim & Dirty)
            return lineOf(victim);
        return std::nullopt;
    }

    // Makes the line clean, and says whether it was here and dirty.
    bool
    clean(Addr line)
    {
        Block *block = find(line);
        return block && std::exchange(block->tag, block->tag & ~Dirty) & Dirty;
    }

    // Says whether the line was read-only. It must be here.
    bool
    setReadOnly(Addr line, bool read_only)
    {
        Addr &tag = find(line)->tag;
        return std::exchange(tag, (tag & ~ReadOnly) | read_only * ReadOnly) &
               ReadOnly;
    }

    // Unlike touch(), this leaves the order of use alone.
    bool
    holds(Addr line)
    {
        return find(line) != nullptr;
    }

    void
    invalidate(Addr line)
    {
        if (Block *block = find(line))
            *block = Block();
    }

  private:
    // A tag is the line's address, with its state in the low bits.
    static constexpr Addr Dirty = 1;
    static constexpr Addr Invalid = 2;
    static constexpr Addr ReadOnly = 4;

    struct Block
    {
        Addr tag = Invalid;
        uint64_t used = 0;

        bool
        holds(Addr line) const
        {
            return (tag & ~(Dirty | ReadOnly)) == line;
        }
    };

    void
    use(Block &block, bool write)
    {
        block.tag |= static_cast<Addr>(write);
        block.used = ++uses;
    }

    uint64_t
    firstOfSet(Addr line) const
    {
        const uint64_t number = line / LineBytes;
        return (powerOfTwo ? number & (sets - 1) : number % sets) * ways;
    }

    [[gnu::always_inline]] Block *
    find(Addr line)
    {
        uint32_t &hint = slotOfLine(hints, line);
        return blocks[hint].holds(line) ? &blocks[hint] : search(line, hint);
    }

    [[gnu::noinline]] Block *
    search(Addr line, uint32_t &hint)
    {
        const uint64_t first = firstOfSet(line);
        for (uint64_t index = first; index < first + ways; index++) {
            if (blocks[index].holds(line)) {
                hint = index;
                return &blocks[index];
            }
        }
        return nullptr;
    }

    unsigned ways;
    uint64_t sets;
    bool powerOfTwo;
    std::vector<Block> blocks;
    uint64_t uses = 0;
    // Where lines were last seen. The host cannot predict where a search of a
    // set ends, so a hit that needs none is several times faster.
    std::array<uint32_t, 4096> hints{};
};

} // namespace secnvm::replay

#endif // SECNVM_REPLAY_CACHE_TAG_ARRAY_HH
