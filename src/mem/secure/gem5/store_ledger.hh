// What each line will hold once the stores that the persist units have seen
// reach memory. A write-back with other bytes than those carries a write that
// nobody announced, such as a device's or a page walker's.
//
// Only lines that differ from memory, or have a store on its way, are kept.

#ifndef SECNVM_GEM5_STORE_LEDGER_HH
#define SECNVM_GEM5_STORE_LEDGER_HH

#include "mem/abstract_mem.hh"
#include "mem/packet.hh"
#include "mem/secure/base/flat_map.hh"
#include "mem/secure/base/types.hh"

namespace gem5
{

// A store-conditional that fails is still answered as a write.
inline bool
failedToStore(const Packet &answer)
{
    return answer.req->isLLSC() && answer.req->getExtraData() == 0;
}

class StoreLedger
{
  public:
    explicit StoreLedger(const memory::AbstractMemory &memory) : memory(memory)
    {}

    // A store leaves its CPU, and is answered. The second gives the line.
    void sent(Addr line);
    secnvm::LineData answered(const Packet &answer);

    bool explains(Addr line, const secnvm::LineData &bytes) const;

    // After memory has taken the newest copy of a line.
    void settle(Addr line);
    // After memory and every cache have taken these bytes of one line.
    void patch(Addr addr, unsigned size);

    secnvm::LineData inMemory(Addr line) const;

  private:
    struct Entry
    {
        secnvm::LineData bytes{};
        unsigned inFlight = 0;
    };

    void prune(Addr line, const Entry &entry);

    const memory::AbstractMemory &memory;
    secnvm::FlatMap<Entry> entries;
};

} // namespace gem5

#endif // SECNVM_GEM5_STORE_LEDGER_HH
