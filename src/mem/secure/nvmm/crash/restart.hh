// Boots a second machine from a recovered image, writes, overflows a counter,
// and crashes that machine at every point too.

#ifndef SECNVM_NVMM_CRASH_RESTART_HH
#define SECNVM_NVMM_CRASH_RESTART_HH

#include <vector>

#include "mem/secure/nvmm/crash/examiner.hh"

namespace secnvm::nvmm
{

// What a machine boots from, if it has crashed before.
struct Restart
{
    FlatMap<LineData> blocks;
    PersistentRegisters registers;
    // For its own checker.
    FlatMap<LineData> plaintexts;
    // By address: the nodes that it starts with, dirty on chip.
    std::map<Addr, LineData> reloaded;
};

// `examiner` has just judged the image. `lines` are read and written first.
// Gives the failures of the second machine.
unsigned resume(const std::string &scheme, const CrashImage &image,
                const Examiner &examiner, const std::vector<Addr> &lines);

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_CRASH_RESTART_HH
