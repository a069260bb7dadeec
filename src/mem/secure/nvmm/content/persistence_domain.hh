// All that a crash keeps: the NVM with the released entries of the WPQ already
// in it, and the persistent registers. Only blocks that were written take
// room. A root of the kept level is under that node's address.

#ifndef SECNVM_NVMM_CONTENT_PERSISTENCE_DOMAIN_HH
#define SECNVM_NVMM_CONTENT_PERSISTENCE_DOMAIN_HH

#include <functional>
#include <map>

#include "mem/secure/base/flat_map.hh"
#include "mem/secure/nvmm/config.hh"
#include "mem/secure/nvmm/content/memory_cipher.hh"
#include "mem/secure/nvmm/content/reencryption_progress.hh"

namespace secnvm::nvmm
{

// A node that has been added to the RootSet.
struct AddedRoot
{
    LineData block{};
    // What its parent holds for it meanwhile.
    NodeHash hashAbove{};

    bool
    operator==(const AddedRoot &other) const
    {
        return block == other.block && hashAbove == other.hashAbove;
    }
};

// By the node's address.
using AddedRoots = std::map<Addr, AddedRoot>;

struct PersistentRegisters
{
    NodeHash root{};
    ReencryptionProgress reencryption;
    RegisterFile scheme{};
    AddedRoots forest;

    bool
    operator==(const PersistentRegisters &other) const
    {
        return root == other.root && reencryption == other.reencryption &&
               scheme == other.scheme && forest == other.forest;
    }
};

class PersistenceDomain
{
  public:
    explicit PersistenceDomain(MemoryCipher &cipher) : cipher(cipher)
    {
        registers.root = cipher.untouchedRoot();
        registers.reencryption.split = dynamic_cast<const SplitCounters *>(
            cipher.organization.counters.get());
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
        if (onWrite)
            onWrite(addr);
        blocks[addr] = block;
    }

    uint64_t
    macOf(Addr line) const
    {
        return wordOf(read(cipher.layout.macAddr(line)), macSlot(line));
    }

    void
    setMac(Addr line, uint64_t mac)
    {
        LineData block = read(cipher.layout.macAddr(line));
        setWord(block, macSlot(line), mac);
        write(cipher.layout.macAddr(line), block);
    }

    const FlatMap<LineData> &
    written() const
    {
        return blocks;
    }

    MemoryCipher &cipher;
    PersistentRegisters registers;
    // Just before a block changes.
    std::function<void(Addr)> onWrite;
    // A line has reached NVM under this counter, in simulated time.
    std::function<void(Addr, Counter)> onEncrypted;

  private:
    FlatMap<LineData> blocks;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_CONTENT_PERSISTENCE_DOMAIN_HH
