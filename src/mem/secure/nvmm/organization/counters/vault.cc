// VAULT's counters (Taassori, Shafiee and Balasubramonian, ASPLOS 2018): 64
// minors of 6 bits for the lines. In a counter tree, their parents have 32 of
// 12 bits, and the nodes above those, which change most often, 16 of 24.

#include "mem/secure/nvmm/organization/counters/packed.hh"

namespace secnvm::nvmm
{

namespace
{

class VaultCounters : public PackedCounters
{
  public:
    VaultCounters() : PackedCounters(64) {}

    std::unique_ptr<CounterFormat>
    inTree(unsigned height) const override
    {
        return std::make_unique<PackedCounters>(64 >> std::min(height, 2U));
    }
};

const PartRegistration<VaultCounters> vaultCounters("vault");

} // anonymous namespace

} // namespace secnvm::nvmm
