// A word for each line, as in SGX. No counter ever overflows, but a block
// covers only eight lines, so the tree has eight times the leaves.

#include "mem/secure/nvmm/organization/counters/packed.hh"

namespace secnvm::nvmm
{

namespace
{

class MonolithicCounters : public CounterFormat
{
  public:
    MonolithicCounters() : CounterFormat(8, false) {}

    Counter
    read(const LineData &block, Addr line) const override
    {
        return Counter::of(wordOf(block, slotOf(line)));
    }

    void
    write(LineData &block, Addr line, Counter counter) const override
    {
        setWord(block, slotOf(line), counter.value());
    }

    bool
    advance(LineData &block, Addr line) const override
    {
        setWord(block, slotOf(line), wordOf(block, slotOf(line)) + 1);
        return false;
    }

    void
    raise(LineData &block, uint64_t major) const override
    {
        for (unsigned slot = 0; slot < linesPerBlock; slot++)
            setWord(block, slot, Counter{major, 0}.value());
    }

    std::unique_ptr<CounterFormat>
    inTree(unsigned) const override
    {
        return std::make_unique<PackedCounters>(linesPerBlock);
    }
};

const PartRegistration<MonolithicCounters> monolithicCounters("monolithic");

} // anonymous namespace

} // namespace secnvm::nvmm
