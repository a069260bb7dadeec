// Morphable Counters (Saileshwar and others, MICRO 2018): 128 counters in 56
// bytes, in one of two layouts.
//
// Sparse: a major, a map of the minors that are not 0, and 256 bits that those
// share, so each is wider the fewer they are. Dense, from the 65th on: a
// shorter major, and two halves, each with a base and 64 minors of three bits.

#include <array>

#include "mem/secure/nvmm/organization/counters/packed.hh"

namespace secnvm::nvmm
{

namespace
{

class MorphableCounters : public CounterFormat
{
  public:
    MorphableCounters() : CounterFormat(Lines, true) {}

    Counter
    read(const LineData &block, Addr line) const override
    {
        const unsigned slot = slotOf(line);
        return Counter::of(baseOf(block, slot) +
                           minorOf(block, slot).of(block));
    }

    // A sparse minor of 0 has no bits, and stays so.
    void
    write(LineData &block, Addr line, Counter counter) const override
    {
        const unsigned slot = slotOf(line);
        minorOf(block, slot).set(block, counter.value() - baseOf(block, slot));
    }

    bool
    advance(LineData &block, Addr line) const override
    {
        const unsigned slot = slotOf(line);
        if (const BitField minor = minorOf(block, slot);
            minor.of(block) < minor.largest()) {
            minor.set(block, minor.of(block) + 1);
            return false;
        }
        Minors minors;
        for (unsigned each = 0; each < Lines; each++)
            minors[each] = minorOf(block, each).of(block);
        return Dense.of(block) ? advanceDense(block, minors, slot)
                               : advanceSparse(block, minors, slot);
    }

    void
    raise(LineData &block, uint64_t major) const override
    {
        restart(block, Counter{major, 0}.value());
    }

    Slots
    renewed(const LineData &after, Addr line) const override
    {
        const unsigned first = slotOf(line) / Half * Half;
        return Dense.of(after) ? Slots{first, first + Half} : Slots{0, Lines};
    }

    bool
    morphs() const override
    {
        return true;
    }

    std::unique_ptr<CounterFormat>
    inTree(unsigned) const override
    {
        return std::make_unique<MorphableCounters>();
    }

  private:
    static constexpr unsigned Lines = 128;
    static constexpr unsigned Half = Lines / 2;
    static constexpr unsigned BaseBits = 7;
    static constexpr unsigned DenseBits = 3;
    // A sparse block's major is the first half's base, and the major above it.
    static constexpr BitField SparseMajor{0, 56};
    static constexpr BitField DenseMajor{BaseBits, 49};
    static constexpr std::array<BitField, 2> Bases{
        {{0, BaseBits}, {56, BaseBits}}};
    static constexpr BitField Dense{63, 1};
    // The map is words 1 and 2. The width follows from it.
    static constexpr unsigned MapAt = 64;

    using Minors = std::array<uint32_t, Lines>;

    static unsigned
    widthFor(unsigned used)
    {
        return used <= 16 ? 16 : std::min(256 / used, 8U);
    }

    static uint64_t
    baseOf(const LineData &block, unsigned slot)
    {
        return Dense.of(block) ? DenseMajor.of(block) << BaseBits |
                                     Bases[slot / Half].of(block)
                               : SparseMajor.of(block);
    }

    static BitField
    minorOf(const LineData &block, unsigned slot)
    {
        if (Dense.of(block))
            return {MapAt + slot * DenseBits, DenseBits};
        const uint64_t own = wordOf(block, 1 + slot / Half);
        const uint64_t bit = uint64_t(1) << slot % Half;
        if (!(own & bit))
            return {0, 0};
        const unsigned low = __builtin_popcountll(wordOf(block, 1));
        const unsigned width =
            widthFor(low + __builtin_popcountll(wordOf(block, 2)));
        const unsigned rank =
            (slot < Half ? 0 : low) + __builtin_popcountll(own & (bit - 1));
        return {MapAt + Lines + rank * width, width};
    }

    static void
    restart(LineData &block, uint64_t major)
    {
        block = {};
        SparseMajor.set(block, major);
    }

    static void
    setMinors(LineData &block, const Minors &minors)
    {
        for (unsigned slot = 0; slot < Lines; slot++)
            minorOf(block, slot).set(block, minors[slot]);
    }

    static bool
    advanceSparse(LineData &block, Minors minors, unsigned slot)
    {
        const uint64_t major = SparseMajor.of(block);
        const uint32_t largest =
            *std::max_element(minors.begin(), minors.end());
        const uint32_t widest = std::max(largest, ++minors[slot]);
        const unsigned used =
            Lines - std::count(minors.begin(), minors.end(), 0);
        if (widest >> (used > Half ? DenseBits : widthFor(used))) {
            restart(block, major + largest + 1);
            return true;
        }
        if (used > Half) {
            Dense.set(block, 1);
            Bases[1].set(block, major);
        } else {
            BitField{MapAt + slot, 1}.set(block, 1);
            std::fill_n(&block[(MapAt + Lines) / 8], 256 / 8, 0);
        }
        setMinors(block, minors);
        return false;
    }

    // The minor is full. If none of its half is 0, the base takes the least
    // from them all, and no other counter changes.
    static bool
    advanceDense(LineData &block, Minors minors, unsigned slot)
    {
        uint32_t *const first = &minors[slot / Half * Half];
        const uint32_t least = *std::min_element(first, first + Half);
        const BitField base = Bases[slot / Half];
        const uint64_t raised =
            base.of(block) + (least > 0 ? least : minors[slot] + 1);
        if (raised > base.largest()) {
            restart(block, (DenseMajor.of(block) + 2) << BaseBits);
            return true;
        }
        minors[slot]++;
        std::for_each(first, first + Half, [least](uint32_t &minor) {
            minor = least > 0 ? minor - least : 0;
        });
        base.set(block, raised);
        setMinors(block, minors);
        return least == 0;
    }
};

const PartRegistration<MorphableCounters> morphableCounters("morphable");

} // anonymous namespace

} // namespace secnvm::nvmm
