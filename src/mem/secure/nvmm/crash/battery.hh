// What NVM would hold if the power failed now, and a battery then drained the
// caches: each dirty line encrypted under its next counter, with its MAC, and
// every counter block and node that NVM lacks. The simulation runs on, so this
// is a persistence domain of its own, which follows only what has changed.

#ifndef SECNVM_NVMM_CRASH_BATTERY_HH
#define SECNVM_NVMM_CRASH_BATTERY_HH

#include <map>
#include <set>

#include "mem/secure/nvmm/content/content_layer.hh"

namespace secnvm::nvmm
{

class Battery : public Observer
{
  public:
    static ParamSpec paramSpec();

    // `drained` starts as a copy of `live`.
    Battery(const Context &context, const ParamSet &params,
            ContentLayer &content, PersistenceDomain &live,
            PersistenceDomain &drained);

    // Brings `drained` up to date, and counts what that would cost.
    void drain();

    void stored(unsigned, const Store &store, bool) override;
    void wroteUntimed(const Store &store) override;
    void captured(const Persist &persist) override;
    void released(const Persist &persist) override;
    void
    reencryptionStarted(const Persist &persist) override
    {
        changed.insert(persist.line);
    }

  private:
    void drainCounterBlock(NodeLabel leaf);
    void drainLine(Addr line, Counter counter);
    void drainPath(NodeLabel node, LineData block);
    void compare(Addr addr);

    const Organization &parts;
    const MemoryLayout &layout;
    ContentLayer &content;
    PersistenceDomain &live;
    PersistenceDomain &drained;

    // The lines that NVM lacks, each with the persist that carries it, or 0.
    std::map<Addr, uint64_t> dirty;
    // Since the last drain: lines, and blocks of either domain.
    std::set<Addr> changed;
    std::set<Addr> written;
    // The blocks in which the two domains differ.
    std::set<Addr> lines;
    std::set<Addr> others;
    uint64_t &mostLines;
    uint64_t &mostBlocks;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_CRASH_BATTERY_HH
