// Synergy (Saileshwar and others, HPCA 2018): SGX's tree, with each MAC in the
// place of its line's ECC. To correct errors, a word of parity for each line
// lies in a region of its own. It is written with the line, and read only
// after a MAC has failed. No chip fails here, so it has traffic but no bytes.

#include "mem/secure/nvmm/schemes/pipeline.hh"

namespace secnvm::nvmm
{
namespace
{

class ParityBesideMacs : public OrderedUpdates
{
  public:
    using OrderedUpdates::OrderedUpdates;

    bool
    warm(WarmPersist &persist) override
    {
        writeParity(persist.line, persist.overflow);
        return true;
    }

    SchemeHardware
    hardware() const override
    {
        SchemeHardware cost = OrderedUpdates::hardware();
        cost.regionBytes = regionNeeded(context.layout);
        return cost;
    }

    static uint64_t
    regionNeeded(const MemoryLayout &layout)
    {
        return layout.capacity / PerBlock;
    }

  private:
    static constexpr unsigned PerBlock = LineBytes / sizeof(uint64_t);

    void
    commitOldest(Persist &persist) override
    {
        writeParity(persist.line, persist.overflow);
        commit(persist);
    }

    void
    writeParity(Addr line, bool overflow)
    {
        const auto write = [this](Addr each) {
            device.write(context.layout.schemeBase() + lineOf(each / PerBlock),
                         BlockKind::Scheme);
        };
        write(line);
        if (!overflow || !context.config.chargeOverflow)
            return;
        context.layout.forEachLineOf(context.layout.leafOf(line),
                                     [&](Addr each) {
                                         if (each / LineBytes % PerBlock == 0)
                                             write(each);
                                     });
    }
};

const SchemeRegistration<ParityBesideMacs> synergyScheme(
    "synergy",
    "Synergy: sgx, with MACs in the ECC bits and a parity write for each line",
    {Persistency::None}, {OrderedUpdates::paramSpec()},
    {{"counters", "monolithic"},
     {"macs", "ecc"},
     {"tree", "counter"},
     {"tree_update", "lazy"},
     {"tree_levels", "auto"}});

} // anonymous namespace
} // namespace secnvm::nvmm
