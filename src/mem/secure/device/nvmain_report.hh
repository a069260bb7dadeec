// The totals that we take from NVMain's listing of statistics, over all its
// channels, ranks and banks. Energies are in nJ, whatever its energy model.

#ifndef SECNVM_DEVICE_NVMAIN_REPORT_HH
#define SECNVM_DEVICE_NVMAIN_REPORT_HH

#include <string>

namespace secnvm
{

struct NvmainReport
{
    NvmainReport() = default;
    // Takes what NvmainSystem::finish() gives.
    explicit NvmainReport(const std::string &listing);

    double reads = 0;
    double writes = 0;
    double activations = 0;
    double unfinished = 0;

    // Each part once. NVMain's own total has three of them twice.
    double energy = 0;
    double ownTotalEnergy = 0;
    double activateEnergy = 0;
    double burstEnergy = 0;
    double cellWriteEnergy = 0;
    double refreshEnergy = 0;
    double backgroundEnergy = 0;

    // The writes left to cells that have been written; 0 if none is tracked.
    double worstEndurance = 0;
    double meanEndurance = 0;
};

} // namespace secnvm

#endif // SECNVM_DEVICE_NVMAIN_REPORT_HH
