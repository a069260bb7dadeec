// The work of one recovery, and the time that it takes on a machine.

#ifndef SECNVM_NVMM_CRASH_RECOVERY_BILL_HH
#define SECNVM_NVMM_CRASH_RECOVERY_BILL_HH

#include <algorithm>

#include "mem/secure/base/params.hh"

namespace secnvm::nvmm
{

struct RecoveryBill
{
    uint64_t reads = 0;
    uint64_t writes = 0;
    uint64_t hashes = 0;
    uint64_t decryptions = 0;
    uint64_t depth = 0;

    // The buses and the pipelined hash unit work side by side, and then come
    // the hashes of one path. `params` include the machine's.
    double
    streamedSeconds(const ParamSet &params) const
    {
        const double cycle_ns = 1 / params.real("clock_ghz");
        const double block_ns =
            params.is("device", "ideal")
                ? 0
                : params.real("pcm_tburst") / double(params.count("channels"));
        const double streaming_ns =
            std::max(double(reads + writes) * block_ns,
                     double(hashes + decryptions) * cycle_ns);
        const double path_ns =
            double(depth * params.count("mac_latency")) * cycle_ns;
        return (streaming_ns + path_ns) / 1e9;
    }

    // Each block is waited for, as papers reckon, and that time covers its
    // hash or its decryption. Only more of those than blocks can take longer.
    double
    serialSeconds(const ParamSet &params) const
    {
        const double hash_ns =
            double(params.count("mac_latency")) / params.real("clock_ghz");
        return std::max(double(reads + writes) *
                            params.real("recovery_block_ns"),
                        double(hashes + decryptions) * hash_ns) /
               1e9;
    }
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_CRASH_RECOVERY_BILL_HH
