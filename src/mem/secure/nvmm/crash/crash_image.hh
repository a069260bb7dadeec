// The persistence domain as a crash leaves it, which is all that recovery may
// see. Writes go to a copy, so the simulation runs on as if nothing happened.
//
// Inside recover(), every access and every use of the cipher is billed, and a
// root may move only through replaceCounters().

#ifndef SECNVM_NVMM_CRASH_CRASH_IMAGE_HH
#define SECNVM_NVMM_CRASH_CRASH_IMAGE_HH

#include <set>
#include <vector>

#include "mem/secure/base/params.hh"
#include "mem/secure/nvmm/content/persistence_domain.hh"
#include "mem/secure/nvmm/crash/recovery_bill.hh"

namespace secnvm::nvmm
{

class Recovery;

// Lines, each with a counter under which it has been written to NVM.
using Pads = std::vector<std::pair<Addr, Counter>>;

// Writes that become durable together, and the registers after them.
struct RecoveryStep
{
    std::vector<std::pair<Addr, LineData>> blocks;
    PersistentRegisters registers;
    // How many of the log's `pads` have been used by then.
    size_t pads = 0;
};

// What the checker saw of one recovery.
struct RecoveryLog
{
    RecoveryBill bill;
    std::vector<RecoveryStep> steps;
    Pads pads;
    bool alarm = false;
    bool forgedRoot = false;
};

class CrashImage
{
  public:
    // With no `recovery`, it can be altered but not recovered.
    CrashImage(const PersistenceDomain &domain, const ParamSet &params,
               Recovery *recovery = nullptr)
        : params(params), cipher(domain.cipher), layout(domain.cipher.layout),
          organization(domain.cipher.organization),
          registers(domain.registers), domain(domain), recovery(recovery)
    {}
    CrashImage(const CrashImage &) = default;
    ~CrashImage();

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

    // Puts back the block that storage.copy() saved at this index.
    void restore(Addr addr, uint64_t index);

    // Real recovery has no list of the blocks in use. So these bill all that
    // they pass over, yet visit only what was ever written, in order.

    // Calls visit(address, block) in [first, end).
    void scan(Addr first, Addr end,
              const std::function<void(Addr, const LineData &)> &visit);
    // Calls visit(line) in a pass that reads each line and checks its MAC.
    void scanLines(const std::function<void(Addr)> &visit);

    // The same for the lines in [first, end). Each comes with its ciphertext
    // and its MAC, which cost nothing more.
    using LineVisitor = std::function<void(Addr, const LineData &, uint64_t)>;
    void scanLines(Addr first, Addr end, const LineVisitor &visit);
    // Bills work that real recovery would do, and that changes nothing here.
    void charge(const RecoveryBill &work);

    // Of a line, from its counter block and any re-encryption in progress.
    Counter
    counterIn(const LineData &block, Addr line) const
    {
        return organization.counters ? registers.reencryption.counterFor(
                                           block, line, *organization.counters)
                                     : Counter();
    }

    // These three first verify all counters against the trusted roots, and
    // raise the alarm if they differ. Each survives a crash of its own.

    // Writes the line's counter block and the root that fits it, as one step.
    void replaceCounters(Addr line, const LineData &block);
    // Re-encrypts the lines that share this one's counter block, under a
    // major counter above `used` and above their own. It verifies each.
    void renewCounters(Addr line, uint64_t used);
    // Completes one that a crash cut off. It runs after recover() anyway.
    void finishReencryption();

    // For a lazy counter tree: the machine starts with these counters dirty on
    // chip, and NVM keeps its stale copy. They are trusted, so verify them. A
    // parent comes before its children. Reads then give the node as on chip.
    void reload(NodeLabel node, LineData counters);
    // By address: what NVM holds of those nodes.
    const std::map<Addr, LineData> &
    staleCopies() const
    {
        return stale;
    }

    // Ends recovery: NVM has been tampered with.
    [[noreturn]] void alarm() const;

    // As read() and write(). They leave `reads` and `writes` alone, but are
    // billed alike.
    LineData peek(Addr addr) const;
    void alter(Addr addr, const LineData &block);
    // With no MACs, these give 0 and do nothing.
    uint64_t peekMac(Addr line) const;
    void alterMac(Addr line, uint64_t mac);

    // Each of these three costs a pass over all lines and their MACs.

    // Calls visit(address) for every block that may differ from untouched
    // memory, perhaps twice.
    void forEachWritten(const std::function<void(Addr)> &visit) const;
    bool isWritten(Addr addr) const;
    const FlatMap<LineData> &altered() const;

    // For the checker: runs a scheme's recovery, and finishes a re-encryption.
    RecoveryLog recover(void (*own)(CrashImage &));

    const ParamSet &params;
    MemoryCipher &cipher;
    const MemoryLayout &layout;
    const Organization &organization;
    PersistentRegisters registers;

    // The levels above the counters that are up to date in NVM after
    // recover(). The tree is rebuilt from the highest of them, and they are
    // checked too. Below a root that was added, all is rebuilt regardless.
    unsigned persistedLevels = 0;

    // The bill is at least this.
    uint64_t reads = 0;
    uint64_t writes = 0;

  private:
    struct Alarm
    {};
    struct Meter;

    // These two are free.
    LineData get(Addr addr) const;
    void put(Addr addr, const LineData &block);

    void bill(uint64_t blocks_read, uint64_t blocks_written) const;
    void billScan(bool again) const;
    void billSubtree(NodeLabel root);
    void checkAddress(Addr addr) const;
    // What was put since the last call has become durable.
    void endStep();
    std::set<Addr> writtenIn(Addr first, Addr end) const;
    bool countersVerify();
    void moveRoot(Addr line, const LineData &block);
    void reencrypt(const std::vector<Addr> &lines, const LineData &before);

    const PersistenceDomain &domain;
    Recovery *recovery;
    FlatMap<LineData> changes;
    std::map<Addr, LineData> stale;
    // Only inside recover(). A copy of the image shares it.
    Meter *meter = nullptr;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_CRASH_CRASH_IMAGE_HH
