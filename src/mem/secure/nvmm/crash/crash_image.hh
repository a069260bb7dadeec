// The persistence domain as a crash leaves it, which is all that recovery may
// see. Writes go to a copy, so the simulation runs on as if nothing happened.

#ifndef SECNVM_NVMM_CRASH_CRASH_IMAGE_HH
#define SECNVM_NVMM_CRASH_CRASH_IMAGE_HH

#include "mem/secure/base/params.hh"
#include "mem/secure/nvmm/content/persistence_domain.hh"

namespace secnvm::nvmm
{

class CrashImage
{
  public:
    CrashImage(const PersistenceDomain &domain, const ParamSet &params)
        : params(params), cipher(domain.cipher), layout(domain.cipher.layout),
          registers(domain.registers), domain(domain)
    {}

    // What a scheme's recovery reads and writes counts towards its time.

    LineData
    read(Addr addr)
    {
        reads++;
        return peek(addr);
    }

    void
    write(Addr addr, const LineData &block)
    {
        writes++;
        alter(addr, block);
    }

    LineData
    readSchemeBlock(uint64_t index)
    {
        return read(layout.schemeBase() + index * LineBytes);
    }

    // The same at no cost, for the checker and for faults.

    LineData
    peek(Addr addr) const
    {
        const LineData *block = changes.find(addr);
        return block ? *block : domain.read(addr);
    }

    void
    alter(Addr addr, const LineData &block)
    {
        changes[addr] = block;
    }

    // Calls visit(address) for every block that may differ from untouched
    // memory, perhaps twice. Real recovery has no such list.
    template <typename Visit>
    void
    forEachWritten(const Visit &visit) const
    {
        const auto address_only = [&](Addr addr, const LineData &) {
            visit(addr);
        };
        domain.written().forEach(address_only);
        changes.forEach(address_only);
    }

    bool
    isWritten(Addr addr) const
    {
        return changes.find(addr) || domain.written().find(addr);
    }
    const FlatMap<LineData> &
    altered() const
    {
        return changes;
    }

    const ParamSet &params;
    MemoryCipher &cipher;
    const MemoryLayout &layout;
    PersistentRegisters registers;

    // The levels above the counters that the scheme keeps up to date in NVM.
    // The tree is rebuilt from the highest of them, and they are checked too.
    unsigned persistedLevels = 0;

    uint64_t reads = 0;
    uint64_t writes = 0;

  private:
    const PersistenceDomain &domain;
    FlatMap<LineData> changes;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_CRASH_CRASH_IMAGE_HH
