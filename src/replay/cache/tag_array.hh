// The tags of one set-associative cache. Each set is kept in order of use, the
// most recent line first, so the victim is always the last.

#ifndef SECNVM_REPLAY_CACHE_TAG_ARRAY_HH
#define SECNVM_REPLAY_CACHE_TAG_ARRAY_HH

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
          powerOfTwo((sets & (sets - 1)) == 0), tags(sets * ways, Invalid)
    {}

    // If the line is here, makes it the most recent, and dirty if `write`.
    bool
    touch(Addr line, bool write)
    {
        Addr *set = setOf(line);
        for (unsigned way = 0; way < ways; way++) {
            if (lineOrInvalid(set[way]) == line) {
                pushFront(set, way, set[way] | (write ? Dirty : 0));
                return true;
            }
        }
        return false;
    }

    // Adds a line that is not here. Gives the victim, if that was dirty.
    std::optional<Addr>
    insert(Addr line, bool dirty)
    {
        Addr *set = setOf(line);
        const Addr victim = set[ways - 1];
        pushFront(set, ways - 1, line | (dirty ? Dirty : 0));
        if (victim & Dirty)
            return lineOf(victim);
        return std::nullopt;
    }

    // Makes the line clean, and says whether it was here and dirty.
    bool
    clean(Addr line)
    {
        Addr *set = setOf(line);
        for (unsigned way = 0; way < ways; way++) {
            if (lineOrInvalid(set[way]) == line)
                return std::exchange(set[way], line) & Dirty;
        }
        return false;
    }

  private:
    // A tag is the line's address, with its state in the low bits.
    static constexpr Addr Dirty = 1;
    static constexpr Addr Invalid = 2;

    static Addr
    lineOrInvalid(Addr tag)
    {
        return tag & ~Dirty;
    }

    // Overwrites set[way].
    static void
    pushFront(Addr *set, unsigned way, Addr tag)
    {
        for (unsigned i = 0; i <= way; i++)
            std::swap(tag, set[i]);
    }

    Addr *
    setOf(Addr line)
    {
        const uint64_t number = line / LineBytes;
        return &tags[(powerOfTwo ? number & (sets - 1) : number % sets) *
                     ways];
    }

    unsigned ways;
    uint64_t sets;
    bool powerOfTwo;
    std::vector<Addr> tags;
};

} // namespace secnvm::replay

#endif // SECNVM_REPLAY_CACHE_TAG_ARRAY_HH
