// All that a crash keeps: the NVM with the released entries of the WPQ already
// in it, and the persistent registers. Only blocks that were written take
// room.

#ifndef SECNVM_NVMM_CONTENT_PERSISTENCE_DOMAIN_HH
#define SECNVM_NVMM_CONTENT_PERSISTENCE_DOMAIN_HH

#include <array>
#include <functional>

#include "mem/secure/base/flat_map.hh"
#include "mem/secure/nvmm/content/memory_cipher.hh"

namespace secnvm::nvmm
{

constexpr unsigned SchemeRegisters = 16;

struct PersistentRegisters
{
    NodeHash root{};
    ReencryptionProgress reencryption;
    std::array<uint64_t, SchemeRegisters> scheme{};
};

class PersistenceDomain
{
  public:
    explicit PersistenceDomain(MemoryCipher &cipher) : cipher(cipher)
    {
        registers.root = cipher.untouchedRoot();
    }

    LineData
    read(Addr addr) const
    {
        const LineData *block = blocks.find(addr);
        return block ? *block : cipher.untouched(addr);
    }

    void
    write(Addr addr, const LineData &block)
    {
        blocks[addr] = block;
        if (onWrite)
            onWrite(addr);
    }

    const FlatMap<LineData> &
    written() const
    {
        return blocks;
    }

    MemoryCipher &cipher;
    PersistentRegisters registers;
    std::function<void(Addr)> onWrite;

  private:
    FlatMap<LineData> blocks;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_CONTENT_PERSISTENCE_DOMAIN_HH
