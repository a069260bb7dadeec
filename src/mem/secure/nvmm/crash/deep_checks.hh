// What `crash_checks=all` adds to a point that has recovered: the same
// recovery in a fresh process, attacks while the power is off, a crash during
// recovery, and running on afterwards.
//
// Each costs many recoveries, so the n-th point of a kind is tried with a
// chance that falls as 1/n. What is tried at a point depends only on the seed
// and the cycle, so `--at` tries it again.

#ifndef SECNVM_NVMM_CRASH_DEEP_CHECKS_HH
#define SECNVM_NVMM_CRASH_DEEP_CHECKS_HH

#include <array>

#include "mem/secure/nvmm/crash/attacker.hh"
#include "mem/secure/nvmm/crash/examiner.hh"
#include "mem/secure/nvmm/crash/fresh_process.hh"

namespace secnvm::nvmm
{

class DeepChecks
{
  public:
    // How often each was tried.
    struct Counts
    {
        explicit Counts(Stats &stats);

        uint64_t &freshRecoveries;
        uint64_t &attacks;
        uint64_t &secondCrashes;
        uint64_t &resumes;
    };

    // `watched` is the NVM that the attacker has seen while the power was on.
    DeepChecks(Counts counts, const ParamSet &params,
               const std::string &scheme, const Guarantee &promised,
               PersistenceDomain &domain, const PersistenceDomain &watched,
               Examiner &examiner);

    void
    noteWrite(Addr addr)
    {
        attacker.noteWrite(addr);
        fresh.noteWrite(addr);
    }

    // Adds to the verdict of the honest recovery, whose log this is.
    void extend(Verdict &verdict, const RecoveryLog &log);

    Attacker attacker;

  private:
    // The first steps of a recovery, after which the power failed again.
    struct Cut
    {
        const RecoveryLog &log;
        size_t steps;

        // Gives the pads that they used.
        Pads apply(CrashImage &image) const;
    };

    uint64_t digest();
    void attack(Verdict &verdict, size_t number, const Cut &cut,
                Random &random);
    void crashAgain(Verdict &verdict, const RecoveryLog &log, Random &random);
    void runOn(Verdict &verdict, Random &random);

    const std::string scheme;
    const uint64_t seed;
    const Guarantee promised;
    const PersistenceDomain &domain;
    Examiner &examiner;
    // Points so far: at which recovery wrote nothing, wrote, or found a
    // re-encryption under way.
    std::array<uint64_t, 3> seen{};
    Counts counts;
    // Last, since the copy that it makes has only what is built by then.
    FreshProcess fresh;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_CRASH_DEEP_CHECKS_HH
