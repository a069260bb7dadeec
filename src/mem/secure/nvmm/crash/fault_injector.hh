// Breaks one thing on purpose (`fault`), to show that verification sees it. A
// crash gets the fault in its last persist. A run without crashes gets an
// attack just before the first read that it can affect.
//
// It observes ahead of the content layer, to remember what a persist replaces.

#ifndef SECNVM_NVMM_CRASH_FAULT_INJECTOR_HH
#define SECNVM_NVMM_CRASH_FAULT_INJECTOR_HH

#include <optional>
#include <string>

#include "mem/secure/base/random.hh"
#include "mem/secure/nvmm/context.hh"
#include "mem/secure/nvmm/crash/crash_image.hh"

namespace secnvm::nvmm
{

class FaultInjector : public Observer
{
  public:
    static ParamSpec paramSpec();
    // Whether the fault alters NVM, and so needs no crash to show.
    static bool
    isAttack(const std::string &fault)
    {
        return fault == "spoof" || fault == "splice" || fault == "replay";
    }

    // Throws InputError for a fault in an item that the tuples lack.
    FaultInjector(Context &context, const ParamSet &params,
                  PersistenceDomain &domain, bool on_read);

    // The crash comes before the last persist has been reported durable.
    bool
    reorders() const
    {
        return fault.rfind("reorder", 0) == 0;
    }

    void inject(CrashImage &image);

    void released(const Persist &persist) override;
    void rootCommitted(const Persist *persist) override;
    void
    reencryptionStarted(const Persist &) override
    {
        older.reset();
        latestOverflows = true;
    }
    void lineRead(Addr line, bool forwarded) override;

  private:
    // The tuple that a persist replaced.
    struct Replaced
    {
        Addr line = 0;
        LineData data{};
        LineData counters{};
        uint64_t mac = 0;
    };

    void attack(CrashImage &image, const Replaced &old);
    void dropRoot(CrashImage &image) const;
    void putBack(CrashImage &image, const Replaced &old) const;
    void reorder(CrashImage &image) const;

    const ParamSet &params;
    const std::string fault;
    const Organization &organization;
    PersistenceDomain &domain;
    // Null if the fault comes with a crash.
    uint64_t *attacks = nullptr;
    Random random;
    std::optional<Replaced> latest;
    // The persist before it, unless a counter overflowed since.
    std::optional<Replaced> older;
    bool latestOverflows = false;
    // What the last commit replaced: the register, or a root's node.
    NodeHash previousRoot;
    AddedRoots previousForest;
    std::optional<std::pair<Addr, LineData>> previousNode;
    // For an attack on a read: the last of each line.
    FlatMap<Replaced> history;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_CRASH_FAULT_INJECTOR_HH
