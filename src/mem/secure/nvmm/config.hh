// The model's parameters: their declarations, and their values as plain
// fields for the components to read.

#ifndef SECNVM_NVMM_CONFIG_HH
#define SECNVM_NVMM_CONFIG_HH

#include "mem/secure/base/params.hh"
#include "mem/secure/base/types.hh"

namespace secnvm::nvmm
{

constexpr unsigned MaxCores = 4;
constexpr unsigned MaxTreeLevels = 64;

// Without those that schemes declare.
ParamSpecs controllerParamSpecs();

struct Config
{
    // Throws InputError for values that do not fit together.
    explicit Config(const ParamSet &params);

    uint64_t capacity;
    uint64_t schemeRegion;
    unsigned treeArity;
    unsigned treeLevels;

    Cycles macLatency;
    Cycles aesLatency;
    Cycles persistLatency;

    uint64_t counterCache;
    uint64_t macCache;
    uint64_t bmtCache;
    unsigned metadataWays;
    bool idealMetadata;

    unsigned wpqEntries;
    unsigned pttEntries;
    unsigned ettEntries;
    unsigned readEntries;

    uint64_t epochSize;
    bool durableFence;
    bool explicitFlush;
    bool persistStack;
    bool chargeOverflow;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_CONFIG_HH
